import django.db.models.deletion
import django.utils.timezone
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
            name='StoredReport',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('reason', models.TextField(blank=True)),
                ('kind', models.CharField(choices=[('shift', 'Shift report'), ('daily', 'Daily report'), ('monthly', 'Monthly report'), ('period', 'Monitoring report'), ('register', 'Exceedance register'), ('incident', 'Incident report'), ('model', 'Model card')], max_length=10)),
                ('title', models.TextField()),
                ('scope', models.JSONField()),
                ('asked_by', models.CharField(max_length=200)),
                ('made_at', models.DateTimeField(null=True)),
                ('digest', models.CharField(blank=True, max_length=64)),
                ('document', models.FileField(max_length=200, upload_to='reports')),
                ('pdf', models.FileField(max_length=200, upload_to='reports')),
                ('xlsx', models.FileField(max_length=200, upload_to='reports')),
                ('signed', models.PositiveSmallIntegerField(default=0)),
                ('printed', models.PositiveSmallIntegerField(default=0)),
                ('is_replaced', models.BooleanField(default=False)),
                ('stamp', models.CharField(blank=True, max_length=64)),
                ('checked_at', models.DateTimeField(null=True)),
                ('changes', models.JSONField(default=list)),
                ('preview', models.JSONField(default=dict)),
                ('evidence', models.JSONField(default=dict)),
                ('job', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='jobs.job')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reports', to='sites.site')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Signature',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100, verbose_name='your full name')),
                ('capacity', models.CharField(blank=True, max_length=100, verbose_name='signing as')),
                ('signed_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('report', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='signatures', to='reports.storedreport')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='HandReading',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time', models.BigIntegerField()),
                ('value', models.FloatField()),
                ('unit', models.CharField(blank=True, max_length=30)),
                ('taken_by', models.CharField(blank=True, max_length=100)),
                ('instrument', models.CharField(blank=True, max_length=100)),
                ('note', models.CharField(blank=True, max_length=500)),
                ('entered_by', models.CharField(max_length=200)),
                ('entered_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('struck_out', models.TextField(blank=True)),
                ('sensor', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='hand_readings', to='sensors.sensor')),
                ('site', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='hand_readings', to='sites.site')),
            ],
            options={
                'ordering': ['-time', '-id'],
                'indexes': [models.Index(fields=['site', 'time'], name='reports_han_site_id_1f1702_idx')],
            },
        ),
        migrations.CreateModel(
            name='Schedule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('shift', 'Shift report'), ('daily', 'Daily report'), ('monthly', 'Monthly report'), ('period', 'Monitoring report'), ('register', 'Exceedance register'), ('incident', 'Incident report'), ('model', 'Model card')], max_length=10)),
                ('next_time', models.BigIntegerField()),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='report_schedules', to='sites.site')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('site', 'kind'), name='one_schedule_per_kind')],
            },
        ),
        migrations.AddConstraint(
            model_name='storedreport',
            constraint=models.UniqueConstraint(fields=('site', 'key', 'revision'), name='one_report_per_revision'),
        ),
        migrations.AddConstraint(
            model_name='signature',
            constraint=models.UniqueConstraint(fields=('report', 'user'), name='one_signature_each'),
        ),
    ]
