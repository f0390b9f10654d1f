import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('jobs', '0001_initial'),
        ('sensors', '0001_initial'),
        ('sites', '0001_initial'),
        ('training', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Outlook',
            fields=[
                ('sensor', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='outlook', serialize=False, to='sensors.sensor')),
                ('made_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('origin', models.BigIntegerField()),
                ('start', models.FloatField(null=True)),
                ('fault', models.TextField(blank=True)),
                ('leads', models.JSONField(default=list)),
                ('peak', models.FloatField(null=True)),
                ('limits', models.JSONField(default=dict)),
                ('chances', models.JSONField(default=dict)),
                ('drivers', models.JSONField(default=list)),
                ('missing', models.JSONField(default=list)),
                ('widening', models.FloatField(default=1)),
                ('scored_minutes', models.FloatField(default=0)),
                ('squared_error', models.FloatField(default=0)),
                ('squared_change', models.FloatField(default=0)),
                ('missed_minutes', models.FloatField(default=0)),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='training.modelversion')),
            ],
        ),
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('site', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='sites.site')),
                ('alert_chance', models.FloatField(default=0.5, validators=[django.core.validators.MinValueValidator(0.01), django.core.validators.MaxValueValidator(0.99)], verbose_name='raise a predicted alert from a chance of')),
                ('retrain_days', models.PositiveSmallIntegerField(blank=True, null=True, validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(365)], verbose_name='retrain every (days)')),
                ('retrain_on_drift', models.BooleanField(default=False, verbose_name='also retrain when the model drifts')),
                ('changed_by', models.CharField(blank=True, max_length=200)),
                ('retraining', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='training.run')),
            ],
        ),
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('backtest', 'Backtest'), ('comparison', 'Comparison')], max_length=12)),
                ('result', models.JSONField(default=dict)),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='study', to='jobs.job')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='studies', to='sites.site')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Forecast',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('origin', models.BigIntegerField()),
                ('start', models.FloatField()),
                ('forecast', models.FloatField()),
                ('low', models.FloatField()),
                ('high', models.FloatField()),
                ('peak', models.FloatField()),
                ('actual', models.FloatField(null=True)),
                ('is_scored', models.BooleanField(default=False)),
                ('sensor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='forecasts', to='sensors.sensor')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='training.modelversion')),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('is_scored', False)), fields=['sensor'], name='unscored_forecasts')],
                'constraints': [models.UniqueConstraint(fields=('sensor', 'origin'), name='one_forecast_per_origin')],
            },
        ),
        migrations.CreateModel(
            name='Pack',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('first_origin', models.BigIntegerField()),
                ('last_origin', models.BigIntegerField()),
                ('count', models.IntegerField()),
                ('format', models.PositiveSmallIntegerField()),
                ('blob', models.BinaryField()),
                ('sensor', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='sensors.sensor')),
                ('version', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='training.modelversion')),
            ],
            options={
                'indexes': [models.Index(fields=['sensor', 'last_origin', 'first_origin', 'count'], name='forecasts_p_sensor__0c2f23_idx')],
            },
        ),
        migrations.CreateModel(
            name='PredictedAlert',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('level', models.CharField(choices=[('warning', 'Warning'), ('alarm', 'Alarm'), ('cutoff', 'Cut-off')], max_length=12)),
                ('limit', models.FloatField()),
                ('unit', models.CharField(blank=True, max_length=30)),
                ('chance', models.FloatField()),
                ('raised_time', models.BigIntegerField()),
                ('renewed_time', models.BigIntegerField()),
                ('ended_time', models.BigIntegerField(null=True)),
                ('outcome', models.CharField(choices=[('open', 'Still standing'), ('reached', 'The limit was reached'), ('lapsed', 'No exceedance was measured')], default='open', max_length=10)),
                ('sensor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predicted_alerts', to='sensors.sensor')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='predicted_alerts', to='sites.site')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='training.modelversion')),
            ],
            options={
                'ordering': ['-raised_time', '-id'],
                'indexes': [models.Index(fields=['site', 'outcome'], name='forecasts_p_site_id_1bf528_idx')],
            },
        ),
    ]
