import django.db.models.deletion
import django.utils.timezone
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
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('function', models.CharField(max_length=200)),
                ('arguments', models.JSONField(default=dict)),
                ('lane', models.CharField(choices=[('live', 'Live'), ('analysis', 'Analysis'), ('files', 'Files'), ('reports', 'Reports'), ('train', 'Train')], max_length=10)),
                ('title', models.TextField()),
                ('url', models.TextField(blank=True)),
                ('in_foreground', models.BooleanField(default=False)),
                ('state', models.CharField(choices=[('queued', 'Waiting'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('progress', models.FloatField(default=0)),
                ('message', models.TextField(blank=True)),
                ('error', models.TextField(blank=True)),
                ('result', models.JSONField(null=True)),
                ('cancel_requested', models.BooleanField(default=False)),
                ('claim', models.UUIDField(null=True)),
                ('host', models.CharField(blank=True, max_length=255)),
                ('pid', models.IntegerField(null=True)),
                ('deaths', models.PositiveSmallIntegerField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('queued_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('heartbeat_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('site', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='jobs', to='sites.site')),
            ],
            options={
                'ordering': ['-id'],
                'indexes': [models.Index(fields=['state', 'lane'], name='jobs_job_state_0526ad_idx'), models.Index(fields=['site', 'state'], name='jobs_job_site_id_20adfc_idx')],
            },
        ),
    ]
