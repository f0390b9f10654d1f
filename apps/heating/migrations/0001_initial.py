import apps.heating.models
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('sensors', '0001_initial'),
        ('sites', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='SamplingPoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('area', models.FloatField(blank=True, help_text='For the air speed sensor.', null=True, verbose_name="airway's cross-section (m²)")),
                ('airflow', models.FloatField(blank=True, help_text='Where no sensor or sample gives one.', null=True, verbose_name='surveyed airflow (m³/s)')),
                ('intake_co', models.FloatField(default=0, verbose_name='CO in the intake (ppm)')),
                ('intake_co2', models.FloatField(default=0, verbose_name='CO₂ in the intake (%)')),
                ('n2_excludes_argon', models.BooleanField(default=False, verbose_name='samples give true N₂, without argon')),
                ('nitrogen_periods', models.JSONField(blank=True, default=list)),
                ('is_sealed', models.BooleanField(default=False, verbose_name='behind seals, where a fuel-rich mixture is expected')),
                ('is_retired', models.BooleanField(default=False, verbose_name='retired, so that it raises no alerts')),
                ('limits', models.JSONField(default=apps.heating.models.usual_limits)),
                ('limits_confirmed', models.BooleanField(default=False)),
                ('looked_back_at', models.BigIntegerField(default=0)),
                ('air_speed', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sensors.sensor', verbose_name='air speed sensor')),
                ('ch4', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sensors.sensor', verbose_name='CH₄ sensor')),
                ('co', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sensors.sensor', verbose_name='CO sensor')),
                ('co2', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sensors.sensor', verbose_name='CO₂ sensor')),
                ('h2', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sensors.sensor', verbose_name='H₂ sensor')),
                ('o2', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='sensors.sensor', verbose_name='O₂ sensor')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='sampling_points', to='sites.site')),
            ],
            options={
                'ordering': ['is_retired', 'name'],
            },
        ),
        migrations.CreateModel(
            name='Sample',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.BigIntegerField()),
                ('o2', models.FloatField(blank=True, null=True)),
                ('co2', models.FloatField(blank=True, null=True)),
                ('ch4', models.FloatField(blank=True, null=True)),
                ('co', models.FloatField(blank=True, null=True)),
                ('h2', models.FloatField(blank=True, null=True)),
                ('n2', models.FloatField(blank=True, null=True)),
                ('airflow', models.FloatField(blank=True, null=True)),
                ('over_range', models.CharField(blank=True, max_length=40)),
                ('note', models.TextField(blank=True)),
                ('file', models.TextField(blank=True)),
                ('added_by', models.CharField(max_length=200)),
                ('added_at', models.BigIntegerField()),
                ('withdrawn_at', models.BigIntegerField(null=True)),
                ('withdrawn_by', models.CharField(blank=True, max_length=200)),
                ('withdrawn_why', models.TextField(blank=True)),
                ('point', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='samples', to='heating.samplingpoint')),
            ],
            options={
                'ordering': ['-time', '-id'],
            },
        ),
        migrations.CreateModel(
            name='PointChange',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by', models.CharField(max_length=200)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('reason', models.TextField(blank=True)),
                ('fields', models.JSONField()),
                ('point', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='heating.samplingpoint')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddConstraint(
            model_name='samplingpoint',
            constraint=models.UniqueConstraint(fields=('site', 'name'), name='one_sampling_point_per_name'),
        ),
        migrations.AddIndex(
            model_name='sample',
            index=models.Index(fields=['point', 'time'], name='heating_sam_point_i_baf06e_idx'),
        ),
    ]
