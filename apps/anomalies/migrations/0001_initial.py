import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('datasets', '0001_initial'),
        ('sensors', '0001_initial'),
        ('sites', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Episode',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField(blank=True)),
                ('origin', models.CharField(choices=[('threshold', 'Crossed its threshold'), ('stuck', 'Stayed flat while its neighbours moved'), ('drawn', 'Marked by an engineer'), ('imported', 'Imported')], max_length=10)),
                ('start_time', models.BigIntegerField()),
                ('end_time', models.BigIntegerField()),
                ('is_dated', models.BooleanField(default=True)),
                ('peak', models.FloatField(null=True)),
                ('evidence', models.JSONField(default=dict)),
                ('is_withdrawn', models.BooleanField(default=False)),
                ('label', models.CharField(blank=True, max_length=100)),
                ('labelled_by', models.CharField(blank=True, max_length=200)),
                ('labelled_at', models.DateTimeField(null=True)),
                ('stamp', models.PositiveIntegerField(default=0)),
                ('format', models.PositiveSmallIntegerField()),
                ('digest', models.CharField(max_length=64)),
                ('sketch', models.TextField()),
                ('blob', models.BinaryField()),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='episodes', to='datasets.dataset')),
                ('sensor', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='episodes', to='sensors.sensor')),
            ],
            options={
                'ordering': ['start_time', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Suggestion',
            fields=[
                ('episode', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='suggestion', serialize=False, to='anomalies.episode')),
                ('label', models.CharField(blank=True, max_length=100)),
                ('chance', models.FloatField(default=0)),
                ('chances', models.JSONField(default=dict)),
                ('reason', models.TextField(blank=True)),
                ('source', models.TextField(blank=True)),
                ('nearest', models.JSONField(default=list)),
                ('cluster', models.BigIntegerField(db_index=True, null=True)),
                ('rank', models.PositiveIntegerField(null=True)),
                ('annotation', models.TextField(blank=True)),
                ('judged', models.TextField()),
                ('opinion', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Freshness',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changes', models.BigIntegerField(default=1)),
                ('considered', models.BigIntegerField(default=0)),
                ('model', models.TextField(blank=True)),
                ('dataset', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='freshness', to='datasets.dataset')),
            ],
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('by', models.CharField(max_length=200)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('recorded_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('undone_by', models.CharField(blank=True, max_length=200)),
                ('undone_at', models.DateTimeField(null=True)),
                ('episode', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='anomalies.episode')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Scan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('settings', models.TextField(blank=True)),
                ('sources', models.JSONField(default=list)),
                ('revision', models.BigIntegerField(null=True)),
                ('live_chunk', models.BigIntegerField(default=0)),
                ('merged', models.JSONField(default=dict)),
                ('likest', models.JSONField(default=dict)),
                ('searched_time', models.BigIntegerField(default=0)),
                ('deferred', models.JSONField(default=list)),
                ('requested', models.JSONField(default=list)),
                ('periods', models.JSONField(default=list)),
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='scan', to='sites.site')),
            ],
        ),
        migrations.CreateModel(
            name='Threshold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('own', models.FloatField(null=True)),
                ('set_by', models.CharField(blank=True, max_length=200)),
                ('normal_maximum', models.FloatField(null=True)),
                ('learnt_until', models.BigIntegerField(null=True)),
                ('sensor', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='threshold', to='sensors.sensor')),
            ],
        ),
        migrations.CreateModel(
            name='Cause',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('line', models.CharField(blank=True, max_length=200, verbose_name='how to recognise it')),
                ('blames_sensor', models.BooleanField(default=False, verbose_name='the fault is in the sensor, and there is no real gas')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='causes', to='datasets.dataset')),
            ],
            options={
                'ordering': ['id'],
                'constraints': [models.UniqueConstraint(fields=('dataset', 'name'), name='one_cause_per_name')],
            },
        ),
        migrations.AddIndex(
            model_name='episode',
            index=models.Index(fields=['sensor', 'end_time'], name='anomalies_e_sensor__01290d_idx'),
        ),
        migrations.AddIndex(
            model_name='episode',
            index=models.Index(fields=['sensor', 'label', 'is_withdrawn'], name='anomalies_e_sensor__376f24_idx'),
        ),
        migrations.AddIndex(
            model_name='episode',
            index=models.Index(fields=['dataset', 'label', 'is_withdrawn'], name='anomalies_e_dataset_9bd73b_idx'),
        ),
    ]
