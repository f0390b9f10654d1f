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
            name='Machine',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('kind', models.CharField(choices=[('fan', 'Fan'), ('pump', 'Pump'), ('conveyor', 'Conveyor'), ('shearer', 'Shearer'), ('robot', 'Robot')], max_length=10)),
                ('place', models.CharField(blank=True, max_length=200)),
                ('must_run', models.BooleanField(blank=True, null=True)),
                ('drive', models.CharField(blank=True, max_length=100)),
                ('stopped_below', models.FloatField(blank=True, null=True)),
                ('cycle_minutes', models.PositiveIntegerField(default=60)),
                ('is_retired', models.BooleanField(default=False)),
                ('repaired_time', models.BigIntegerField(null=True)),
                ('failed_time', models.BigIntegerField(null=True)),
                ('changes', models.PositiveIntegerField(default=0)),
                ('dataset', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='datasets.dataset')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='machines', to='sites.site')),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='Memory',
            fields=[
                ('machine', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='memory', serialize=False, to='equipment.machine')),
                ('archive', models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name='Score',
            fields=[
                ('machine', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='score', serialize=False, to='equipment.machine')),
                ('basis', models.TextField()),
                ('read_until', models.BigIntegerField(null=True)),
                ('step', models.BigIntegerField(null=True)),
                ('seen_time', models.BigIntegerField(null=True)),
                ('stale_time', models.BigIntegerField(null=True)),
                ('findings', models.TextField()),
                ('recent', models.BinaryField(default=b'')),
            ],
        ),
        migrations.CreateModel(
            name='Entry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.BigIntegerField()),
                ('event', models.CharField(choices=[('failure', 'Failure'), ('repair', 'Repair'), ('inspection', 'Inspection'), ('new_normal', 'New Normal'), ('kept', 'Normal kept')], max_length=10)),
                ('fault', models.CharField(blank=True, max_length=60)),
                ('note', models.TextField(blank=True)),
                ('by', models.CharField(max_length=200)),
                ('recorded_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('withdrawn_by', models.CharField(blank=True, max_length=200)),
                ('withdrawn_at', models.DateTimeField(null=True)),
                ('machine', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='entries', to='equipment.machine')),
            ],
            options={
                'ordering': ['-time', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Channel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(max_length=100)),
                ('sensor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='machine_channels', to='sensors.sensor')),
                ('machine', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='channels', to='equipment.machine')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Attachment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('sound', 'Recording'), ('picture', 'Photo')], max_length=10)),
                ('time', models.BigIntegerField()),
                ('name', models.CharField(max_length=200)),
                ('note', models.TextField(blank=True)),
                ('by', models.CharField(max_length=200)),
                ('recorded_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('original', models.FileField(upload_to='equipment/attachments')),
                ('encoding', models.PositiveSmallIntegerField(null=True)),
                ('encoded', models.BinaryField(default=b'')),
                ('machine', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='attachments', to='equipment.machine')),
            ],
            options={
                'ordering': ['-time', '-id'],
            },
        ),
        migrations.CreateModel(
            name='RunFile',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('layout', models.CharField(max_length=20)),
                ('signals', models.JSONField()),
                ('digests', models.JSONField()),
                ('rows', models.PositiveIntegerField()),
                ('failures', models.PositiveIntegerField()),
                ('labels', models.JSONField()),
                ('notes', models.JSONField()),
                ('by', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('file', models.FileField(upload_to='equipment/runs')),
                ('dataset', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='run_files', to='datasets.dataset')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.AddConstraint(
            model_name='machine',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_machine_per_name'),
        ),
        migrations.AddConstraint(
            model_name='channel',
            constraint=models.UniqueConstraint(fields=('machine', 'role'), name='one_sensor_per_role'),
        ),
        migrations.AddIndex(
            model_name='attachment',
            index=models.Index(fields=['machine', 'kind', 'time'], name='attachments_by_time'),
        ),
    ]
