import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sites', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Sensor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('tag', models.CharField(max_length=200)),
                ('name', models.CharField(blank=True, max_length=200, verbose_name='name or place')),
                ('kind', models.CharField(choices=[('methane', 'Methane'), ('co', 'Carbon monoxide'), ('co2', 'Carbon dioxide'), ('o2', 'Oxygen'), ('h2', 'Hydrogen'), ('air_speed', 'Air speed'), ('pressure', 'Pressure'), ('temperature', 'Temperature'), ('humidity', 'Humidity'), ('smoke', 'Smoke'), ('dust', 'Dust'), ('rock_pressure', 'Rock pressure'), ('current', 'Current'), ('vibration', 'Vibration'), ('state', 'On/off state'), ('other', 'Other'), ('unknown', 'Unknown')], default='unknown', max_length=20)),
                ('unit', models.CharField(blank=True, max_length=30)),
                ('warning', models.FloatField(blank=True, null=True, verbose_name='warning limit')),
                ('alarm', models.FloatField(blank=True, null=True, verbose_name='alarm limit')),
                ('falling', models.BooleanField(default=False, verbose_name='low values are the danger')),
                ('cutoff', models.FloatField(blank=True, null=True, verbose_name='cut-off level')),
                ('restore', models.FloatField(blank=True, null=True, verbose_name='restore level')),
                ('exclusive', models.BooleanField(default=False, verbose_name='a reading exactly at a limit is within it')),
                ('opposite', models.FloatField(blank=True, null=True, verbose_name='alarm limit on the other side')),
                ('reversal', models.BooleanField(default=False, verbose_name='alarm when the air flows backwards')),
                ('fall_1h', models.FloatField(blank=True, null=True, verbose_name='warn of a fall in 1 hour of')),
                ('fall_3h', models.FloatField(blank=True, null=True, verbose_name='warn of a fall in 3 hours of')),
                ('fall_24h', models.FloatField(blank=True, null=True, verbose_name='warn of a fall in 24 hours of')),
                ('ambient', models.FloatField(blank=True, null=True, verbose_name='ambient level')),
                ('consecutive', models.BooleanField(default=False, verbose_name='alarm when the next CO sensor is in warning too')),
                ('deadband', models.FloatField(blank=True, null=True)),
                ('preset', models.CharField(blank=True, max_length=50, verbose_name='legal preset')),
                ('limits_confirmed', models.BooleanField(default=False)),
                ('calibration_days', models.PositiveSmallIntegerField(blank=True, null=True, verbose_name='days between calibrations')),
                ('is_retired', models.BooleanField(default=False)),
                ('earlier_limits', models.JSONField(null=True)),
                ('calibration_spans', models.JSONField(null=True)),
                ('retirements', models.JSONField(null=True)),
                ('version', models.PositiveIntegerField(default=0)),
                ('hold_seconds', models.PositiveIntegerField(blank=True, null=True, verbose_name='a value holds for (seconds)')),
                ('unwatched_times', models.JSONField(null=True)),
                ('history_outdated', models.BooleanField(default=False)),
                ('is_staged', models.BooleanField(default=False)),
                ('first_time', models.BigIntegerField(null=True)),
                ('last_time', models.BigIntegerField(null=True)),
                ('last_value', models.FloatField(null=True)),
                ('last_quality', models.PositiveSmallIntegerField(null=True)),
                ('last_step', models.BigIntegerField(null=True)),
                ('fed_from', models.BigIntegerField(null=True)),
                ('fed_by', models.BigIntegerField(null=True)),
                ('was_faulty', models.BooleanField(default=False)),
                ('was_over_range', models.BooleanField(default=False)),
                ('pruned_until', models.BigIntegerField(null=True)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sensors', to='sites.site')),
            ],
            options={
                'ordering': ['tag'],
            },
        ),
        migrations.CreateModel(
            name='Placement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('action', models.CharField(choices=[('placed', 'Placed'), ('moved', 'Moved'), ('replaced', 'Replaced'), ('retired', 'Retired')], max_length=10)),
                ('since', models.BigIntegerField()),
                ('place', models.CharField(blank=True, max_length=200)),
                ('airway', models.CharField(blank=True, max_length=100)),
                ('position', models.FloatField(null=True)),
                ('by', models.CharField(max_length=200)),
                ('made_at', models.DateTimeField(auto_now_add=True)),
                ('reason', models.TextField(blank=True)),
                ('sensor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='placements', to='sensors.sensor')),
            ],
            options={
                'ordering': ['-since', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Calibration',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_time', models.BigIntegerField()),
                ('end_time', models.BigIntegerField()),
                ('is_over', models.BooleanField(default=False)),
                ('started_by', models.CharField(max_length=200)),
                ('ended_by', models.CharField(blank=True, max_length=200)),
                ('outcome', models.CharField(blank=True, choices=[('passed', 'Passed'), ('adjusted', 'Adjusted'), ('failed', 'Failed'), ('abandoned', 'Not carried out')], max_length=10)),
                ('test_gas', models.FloatField(null=True)),
                ('reading', models.FloatField(null=True)),
                ('note', models.TextField(blank=True)),
                ('sensor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='calibrations', to='sensors.sensor')),
            ],
            options={
                'ordering': ['-start_time', '-id'],
            },
        ),
        migrations.CreateModel(
            name='SensorChange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by', models.CharField(max_length=200)),
                ('made_at', models.DateTimeField(auto_now_add=True)),
                ('reason', models.TextField(blank=True)),
                ('fields', models.JSONField()),
                ('since', models.BigIntegerField(null=True)),
                ('sensor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='sensors.sensor')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Source',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.TextField()),
                ('state', models.CharField(choices=[('staged', 'Staged'), ('visible', 'Visible'), ('withdrawn', 'Withdrawn')], default='staged', max_length=10)),
                ('is_live', models.BooleanField(default=False)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sources', to='sites.site')),
            ],
        ),
        migrations.CreateModel(
            name='Chunk',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_time', models.BigIntegerField()),
                ('last_time', models.BigIntegerField()),
                ('count', models.IntegerField()),
                ('step', models.BigIntegerField(null=True)),
                ('unit', models.CharField(blank=True, max_length=30)),
                ('format', models.PositiveSmallIntegerField()),
                ('outline_width', models.BigIntegerField()),
                ('outline', models.BinaryField()),
                ('parquet', models.BinaryField()),
                ('sensor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='sensors.sensor')),
                ('source', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='chunks', to='sensors.source')),
            ],
        ),
        migrations.CreateModel(
            name='Tail',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_time', models.BigIntegerField()),
                ('last_time', models.BigIntegerField()),
                ('count', models.IntegerField()),
                ('format', models.PositiveSmallIntegerField()),
                ('sensors', models.BinaryField()),
                ('records', models.BinaryField()),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sites.site')),
                ('source', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sensors.source')),
            ],
        ),
        migrations.AddConstraint(
            model_name='sensor',
            constraint=models.UniqueConstraint(fields=('site', 'tag'), name='one_sensor_per_tag'),
        ),
        migrations.AddIndex(
            model_name='calibration',
            index=models.Index(fields=['sensor', 'end_time'], name='sensors_cal_sensor__dbc3d3_idx'),
        ),
        migrations.AddIndex(
            model_name='calibration',
            index=models.Index(condition=models.Q(('is_over', False)), fields=['end_time'], name='running_calibrations'),
        ),
        migrations.AddConstraint(
            model_name='source',
            constraint=models.UniqueConstraint(condition=models.Q(('is_live', True)), fields=('site',), name='one_live_source_per_site'),
        ),
        migrations.AddIndex(
            model_name='chunk',
            index=models.Index(fields=['sensor', 'last_time'], name='sensors_chu_sensor__a31b35_idx'),
        ),
        migrations.AddIndex(
            model_name='chunk',
            index=models.Index(condition=models.Q(('count__lt', 32768)), fields=['source', 'sensor', 'unit'], name='growing_chunks'),
        ),
    ]
