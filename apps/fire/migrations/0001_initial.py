import apps.fire.models
import django.db.models.deletion
import minesafety.fusion.rule
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('jobs', '0001_initial'),
        ('sensors', '0001_initial'),
        ('sites', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Camera',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('threshold', models.FloatField(blank=True, null=True)),
                ('accepted_time', models.BigIntegerField(null=True)),
                ('heard_time', models.BigIntegerField(null=True)),
                ('fault', models.CharField(blank=True, max_length=200)),
                ('token_digest', models.CharField(blank=True, db_index=True, max_length=64)),
                ('accepted_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='cameras', to='sites.site')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='FireEvent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('place', models.CharField(max_length=310)),
                ('origin', models.CharField(choices=[('live', 'Live'), ('history', 'Stored readings'), ('upload', 'Uploaded file')], max_length=10)),
                ('rule', models.CharField(max_length=10)),
                ('alert_key', models.CharField(max_length=50)),
                ('start_time', models.BigIntegerField()),
                ('last_time', models.BigIntegerField()),
                ('score', models.FloatField()),
                ('strengths', models.JSONField()),
                ('shares', models.JSONField(default=dict)),
                ('dead', models.JSONField(default=list)),
                ('needs_verification', models.BooleanField(default=True)),
                ('confirmed_time', models.BigIntegerField(null=True)),
                ('closed_time', models.BigIntegerField(null=True)),
                ('outcome', models.CharField(blank=True, choices=[('fire', 'A real fire, now dealt with'), ('planned', 'Real, but planned: a test, hot work or shot-firing'), ('false_alarm', 'False alarm')], max_length=12)),
                ('note', models.TextField(blank=True)),
                ('closed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('confirmed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='fire_events', to='sites.site')),
            ],
            options={
                'ordering': ['-start_time', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Clip',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('file', models.FileField(upload_to='fire-clips')),
                ('is_video', models.BooleanField()),
                ('taken_time', models.BigIntegerField(null=True)),
                ('uploaded_time', models.BigIntegerField()),
                ('frames', models.IntegerField(null=True)),
                ('stretches', models.JSONField(default=list)),
                ('camera', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='fire.camera')),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='clips', to='sites.site')),
                ('event', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='clips', to='fire.fireevent')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Zone',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('rule', models.CharField(choices=[('default', "Rise over the zone's own baseline"), ('paper', 'Fixed limits, as in the paper')], default='default', max_length=10)),
                ('matrices', models.JSONField(default=minesafety.fusion.rule.paper_matrices)),
                ('limits', models.JSONField(default=apps.fire.models.usual_limits)),
                ('rises', models.JSONField(default=apps.fire.models.usual_rises)),
                ('changed_time', models.BigIntegerField()),
                ('judged_time', models.BigIntegerField(null=True)),
                ('progress', models.JSONField(default=dict)),
                ('calm_weeks', models.JSONField(default=dict)),
                ('changed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('sensors', models.ManyToManyField(blank=True, related_name='fire_zones', to='sensors.sensor')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='fire_zones', to='sites.site')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.AddField(
            model_name='fireevent',
            name='zone',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='events', to='fire.zone'),
        ),
        migrations.AddField(
            model_name='camera',
            name='zone',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='cameras', to='fire.zone'),
        ),
        migrations.CreateModel(
            name='Sighting',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64)),
                ('time', models.BigIntegerField()),
                ('detector', models.BigIntegerField(null=True)),
                ('boxes', models.JSONField(default=list)),
                ('has_picture', models.BooleanField(default=False)),
                ('picture', models.BinaryField(default=b'')),
                ('camera', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='fire.camera')),
                ('event', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sightings', to='fire.fireevent')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sightings', to='sites.site')),
            ],
            options={
                'ordering': ['time', 'id'],
                'constraints': [models.UniqueConstraint(fields=('site', 'key'), name='one_sighting_per_key')],
            },
        ),
        migrations.AddConstraint(
            model_name='zone',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_fire_zone_per_name'),
        ),
        migrations.AddIndex(
            model_name='fireevent',
            index=models.Index(fields=['zone', 'last_time'], name='fire_fireev_zone_id_3e83c4_idx'),
        ),
        migrations.AddIndex(
            model_name='fireevent',
            index=models.Index(fields=['site', 'closed_time'], name='fire_fireev_site_id_3f7346_idx'),
        ),
        migrations.AddConstraint(
            model_name='camera',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_camera_per_name'),
        ),
    ]
