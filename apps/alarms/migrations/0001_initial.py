import apps.sensors.readings
import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sensors', '0001_initial'),
        ('sites', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ResponsePolicy',
            fields=[
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='sites.site')),
                ('escalate_minutes', models.PositiveSmallIntegerField(default=10, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(240)], verbose_name='escalate when nobody has answered for (minutes)')),
                ('longest_shelf_minutes', models.PositiveSmallIntegerField(default=480, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1440)], verbose_name='shelve for at most (minutes)')),
            ],
        ),
        migrations.CreateModel(
            name='ActionPlan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('subject', models.CharField(choices=[('methane', 'Methane limit'), ('co', 'Carbon monoxide limit'), ('co2', 'Carbon dioxide limit'), ('o2', 'Oxygen limit'), ('h2', 'Hydrogen limit'), ('air_speed', 'Air speed limit'), ('pressure', 'Pressure limit'), ('temperature', 'Temperature limit'), ('humidity', 'Humidity limit'), ('smoke', 'Smoke limit'), ('dust', 'Dust limit'), ('rock_pressure', 'Rock pressure limit'), ('current', 'Current limit'), ('vibration', 'Vibration limit'), ('state', 'On/off state limit'), ('other', 'Other limit'), ('unknown', 'Unknown limit'), ('silent', 'Silent sensor'), ('faulty', 'Faulty sensor'), ('over_range', 'Sensor over range'), ('feed', 'Lost feed'), ('system', 'Server fault'), ('fire', 'Fire'), ('equipment', 'Equipment'), ('heating', 'Heating'), ('rule', 'Combined rule')], max_length=20, verbose_name='for')),
                ('level', models.CharField(blank=True, choices=[('advisory', 'Advisory'), ('warning', 'Warning'), ('alarm', 'Alarm'), ('cutoff', 'Cut-off')], max_length=12, verbose_name='from the level')),
                ('text', models.TextField(verbose_name='what to do')),
                ('sensor', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sensors.sensor')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='action_plans', to='sites.site')),
            ],
            options={
                'ordering': ['subject', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Alarm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('acknowledged_at', models.DateTimeField(null=True)),
                ('cause', models.TextField(blank=True, db_default='')),
                ('action', models.TextField(blank=True, db_default='')),
                ('shelved_until', models.BigIntegerField(null=True)),
                ('waiting_since', models.BigIntegerField(null=True)),
                ('escalations', models.PositiveSmallIntegerField(db_default=0)),
                ('rule', models.CharField(choices=[('high', 'High'), ('low', 'Low'), ('reversal', 'Airflow reversed'), ('fall_1h', 'Fall in 1 h'), ('fall_3h', 'Fall in 3 h'), ('fall_24h', 'Fall in 24 h'), ('consecutive', 'Two consecutive sensors')], default='high', max_length=12)),
                ('level', models.CharField(choices=[('warning', 'Warning'), ('alarm', 'Alarm'), ('cutoff', 'Cut-off')], max_length=12)),
                ('basis', models.CharField(choices=[('measured', 'Measured'), ('suspect', 'Suspect: the sensor reported a fault'), ('calibration', 'During calibration')], max_length=12)),
                ('start_time', models.BigIntegerField()),
                ('end_time', models.BigIntegerField()),
                ('returned_time', models.BigIntegerField(null=True)),
                ('cleared_time', models.BigIntegerField(null=True)),
                ('dips_ms', models.BigIntegerField(default=0)),
                ('peak', models.FloatField(null=True)),
                ('peak_time', models.BigIntegerField()),
                ('over_range', models.BooleanField(default=False)),
                ('limit', models.FloatField()),
                ('unit', models.CharField(blank=True, max_length=30)),
                ('partner', models.CharField(blank=True, max_length=200)),
                ('is_historical', models.BooleanField()),
                ('is_late', models.BooleanField(db_default=False)),
                ('suggestion', models.TextField(blank=True, db_default='')),
                ('acknowledged_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('sensor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='alarms', to='sensors.sensor')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='alarms', to='sites.site')),
            ],
            options={
                'ordering': ['-start_time', 'level', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('acknowledged_at', models.DateTimeField(null=True)),
                ('cause', models.TextField(blank=True, db_default='')),
                ('action', models.TextField(blank=True, db_default='')),
                ('shelved_until', models.BigIntegerField(null=True)),
                ('waiting_since', models.BigIntegerField(null=True)),
                ('escalations', models.PositiveSmallIntegerField(db_default=0)),
                ('key', models.TextField()),
                ('kind', models.CharField(choices=[('silent', 'Silent sensor'), ('faulty', 'Faulty sensor'), ('over_range', 'Sensor over range'), ('feed', 'Lost feed'), ('system', 'Server fault'), ('fire', 'Fire'), ('equipment', 'Equipment'), ('heating', 'Heating'), ('rule', 'Combined rule')], max_length=12)),
                ('level', models.CharField(choices=[('advisory', 'Advisory'), ('warning', 'Warning'), ('alarm', 'Alarm')], max_length=12)),
                ('title', models.TextField()),
                ('detail', models.TextField(blank=True)),
                ('url', models.TextField(blank=True)),
                ('start_time', models.BigIntegerField()),
                ('cleared_time', models.BigIntegerField(null=True)),
                ('notifies', models.BooleanField(default=True)),
                ('acknowledged_by', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('sensor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='sensors.sensor')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='alerts', to='sites.site')),
            ],
            options={
                'ordering': ['-start_time', '-id'],
            },
        ),
        migrations.CreateModel(
            name='Destination',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('url', models.TextField()),
                ('service', models.CharField(max_length=100)),
                ('least_level', models.CharField(choices=[('advisory', 'Advisory'), ('warning', 'Warning'), ('alarm', 'Alarm')], default='warning', max_length=12, verbose_name='from the level')),
                ('step', models.PositiveSmallIntegerField(choices=[(0, 'At once'), (1, 'At the first escalation'), (2, 'At the second escalation'), (3, 'At the third escalation')], default=0, verbose_name='when')),
                ('takes_drills', models.BooleanField(default=False, verbose_name="send this site's simulated alarms, as a drill")),
                ('link_base', models.CharField(blank=True, help_text="This server's address, as the recipients reach it.", max_length=200, verbose_name='link to')),
                ('sent_time', models.BigIntegerField(null=True)),
                ('streak', models.PositiveIntegerField(default=0)),
                ('failures', models.PositiveIntegerField(default=0)),
                ('error', models.TextField(blank=True)),
                ('retry_time', models.BigIntegerField(null=True)),
                ('claimed_time', models.BigIntegerField(null=True)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='destinations', to='sites.site')),
            ],
            options={
                'ordering': ['step', 'id'],
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('raised', 'Raised'), ('rose', 'Level rose'), ('cleared', 'Ended'), ('acknowledged', 'Acknowledged'), ('cause', 'Cause'), ('action', 'Action taken'), ('shelved', 'Shelved'), ('unshelved', 'Back from the shelf'), ('disabled', 'Taken out of service'), ('recalled', 'Still beyond after calibration'), ('escalated', 'Escalated'), ('superseded', 'Superseded'), ('continued', 'Continued'), ('notified', 'Notified'), ('handover', 'Shift handed over'), ('settings', 'Settings changed'), ('test', 'Test message'), ('pruned', 'Old data deleted')], max_length=12)),
                ('time', models.BigIntegerField(default=apps.sensors.readings.now_ms)),
                ('text', models.TextField(blank=True)),
                ('alarm', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='alarms.alarm')),
                ('alert', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='alarms.alert')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='alarm_events', to='sites.site')),
                ('user', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Message',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_urgent', models.BooleanField()),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('sent_time', models.BigIntegerField(null=True)),
                ('destination', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='alarms.destination')),
                ('event', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='messages', to='alarms.event')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Revision',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.TextField()),
                ('published_at', models.DateTimeField(db_index=True, null=True)),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='revisions', to='sites.site')),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.AddField(
            model_name='alarm',
            name='raised_by',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='raised', to='alarms.revision'),
        ),
        migrations.AddField(
            model_name='alarm',
            name='superseded_by',
            field=models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.DO_NOTHING, related_name='superseded', to='alarms.revision'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['site', 'start_time', 'cleared_time'], name='alarms_aler_site_id_af0da1_idx'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('acknowledged_at', None)), fields=['site'], name='unanswered_alerts'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('waiting_since__isnull', False)), fields=['waiting_since'], name='waiting_alerts'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('shelved_until__isnull', False)), fields=['shelved_until'], name='shelved_alerts'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(condition=models.Q(('cleared_time', None)), fields=('site', 'key'), name='one_open_alert'),
        ),
        migrations.AddConstraint(
            model_name='destination',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_destination_per_name'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(fields=['site', 'id'], name='alarms_even_site_id_db631f_idx'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(fields=['site', 'kind'], name='alarms_even_site_id_618282_idx'),
        ),
        migrations.AddIndex(
            model_name='message',
            index=models.Index(condition=models.Q(('sent_time', None)), fields=['destination'], name='unsent_messages'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(fields=['site', 'start_time', 'cleared_time', 'raised_by', 'superseded_by'], name='alarms_alar_site_id_469724_idx'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(fields=['sensor', 'cleared_time'], name='alarms_alar_sensor__0bafec_idx'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('cleared_time', None)), fields=['site', 'sensor'], name='open_alarms'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('superseded_by__isnull', False)), fields=['superseded_by'], name='superseded_alarms'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('superseded_by__isnull', False)), fields=['sensor'], name='superseded_alarms_of_sensors'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('acknowledged_at', None), ('is_historical', False)), fields=['site'], name='unanswered_alarms'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('cause', ''), ('is_historical', False)), fields=['site', 'start_time'], name='unexplained_alarms'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('waiting_since__isnull', False)), fields=['waiting_since'], name='waiting_alarms'),
        ),
        migrations.AddIndex(
            model_name='alarm',
            index=models.Index(condition=models.Q(('shelved_until__isnull', False)), fields=['shelved_until'], name='shelved_alarms'),
        ),
    ]
