import django.core.validators
import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sites', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('part', models.CharField(max_length=20, primary_key=True, serialize=False)),
                ('time', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Outage',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_time', models.BigIntegerField()),
                ('end_time', models.BigIntegerField(db_index=True)),
            ],
            options={
                'ordering': ['-end_time'],
            },
        ),
        migrations.CreateModel(
            name='Feed',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('http', 'HTTP'), ('mqtt', 'MQTT'), ('folder', 'Watched folder')], max_length=10)),
                ('name', models.CharField(max_length=100)),
                ('delay_seconds', models.PositiveIntegerField(default=60, help_text='A sensor is silent once its next reading is this overdue. Raise it if batches come less often.', validators=[django.core.validators.MinValueValidator(5), django.core.validators.MaxValueValidator(3600)], verbose_name='seconds that readings may take to arrive')),
                ('version', models.PositiveIntegerField(default=0)),
                ('sender', models.BigIntegerField(null=True)),
                ('host', models.CharField(blank=True, help_text='Its host name or address.', max_length=253, verbose_name='broker')),
                ('port', models.PositiveIntegerField(default=1883, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(65535)])),
                ('topic', models.CharField(blank=True, help_text='It may have wildcards, as in mine/gas/#.', max_length=500)),
                ('username', models.CharField(blank=True, max_length=200)),
                ('password', models.TextField(blank=True, max_length=500)),
                ('use_tls', models.BooleanField(default=False, verbose_name='use TLS')),
                ('authority', models.TextField(blank=True, help_text='In PEM form, if the mine has its own.', max_length=20000, verbose_name='certificate authority')),
                ('client_id', models.UUIDField(default=uuid.uuid4)),
                ('folder', models.CharField(blank=True, max_length=1000)),
                ('mapping', models.JSONField(blank=True, default=dict)),
                ('heard_at', models.BigIntegerField(null=True)),
                ('problem', models.TextField(blank=True)),
                ('problem_since', models.BigIntegerField(null=True)),
                ('refused_count', models.BigIntegerField(default=0)),
                ('refused_at', models.BigIntegerField(null=True)),
                ('refusals', models.JSONField(default=list)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='feeds', to='sites.site')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Replay',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_time', models.BigIntegerField()),
                ('end_time', models.BigIntegerField()),
                ('speed', models.FloatField(null=True)),
                ('state', models.CharField(choices=[('waiting', 'Not started'), ('playing', 'Playing'), ('finished', 'Finished'), ('stopped', 'Stopped')], default='waiting', max_length=10)),
                ('began_at', models.BigIntegerField(null=True)),
                ('position', models.BigIntegerField()),
                ('error', models.TextField(blank=True)),
                ('copy', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='replay', to='sites.site')),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='replays', to='sites.site')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='SensorGroup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=12)),
                ('sensors', models.JSONField()),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sites.site')),
            ],
        ),
        migrations.CreateModel(
            name='WatchedFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('size', models.BigIntegerField(default=-1)),
                ('modified', models.BigIntegerField(default=0)),
                ('is_done', models.BooleanField(default=False)),
                ('header', models.BinaryField(default=b'')),
                ('offset', models.BigIntegerField(default=0)),
                ('digest', models.CharField(blank=True, max_length=64)),
                ('problem', models.TextField(blank=True)),
                ('feed', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='files', to='feeds.feed')),
            ],
        ),
        migrations.AddConstraint(
            model_name='feed',
            constraint=models.UniqueConstraint(fields=('site', 'sender'), name='one_feed_per_sender'),
        ),
    ]
