import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('datasets', '0001_initial'),
        ('jobs', '0001_initial'),
        ('sites', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ModelVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(max_length=50)),
                ('model', models.CharField(max_length=50)),
                ('tuner', models.CharField(blank=True, max_length=20)),
                ('seed', models.PositiveIntegerField(default=0)),
                ('options', models.JSONField(default=dict)),
                ('fingerprint', models.CharField(blank=True, max_length=200)),
                ('data_start', models.DateTimeField(null=True)),
                ('data_end', models.DateTimeField(null=True)),
                ('trained_by', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('imported_by', models.CharField(blank=True, max_length=200)),
                ('is_simulated', models.BooleanField(default=False)),
                ('params', models.JSONField(default=dict)),
                ('preprocessing', models.JSONField(default=list)),
                ('validation_loss', models.FloatField(null=True)),
                ('beats_baseline', models.BooleanField()),
                ('scores', models.JSONField(default=list)),
                ('details', models.JSONField(default=dict)),
                ('file', models.FileField(upload_to='models')),
                ('dataset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='datasets.dataset')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='sites.site')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Activation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(max_length=50)),
                ('by', models.CharField(max_length=200)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('undone_by', models.CharField(blank=True, max_length=200)),
                ('undone_at', models.DateTimeField(null=True)),
                ('dataset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='datasets.dataset')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='sites.site')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='activations', to='training.modelversion')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('by', models.CharField(max_length=200)),
                ('at', models.DateTimeField(default=django.utils.timezone.now)),
                ('note', models.TextField(blank=True)),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='training.modelversion')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.CharField(max_length=50)),
                ('model', models.CharField(max_length=50)),
                ('tuner', models.CharField(blank=True, max_length=20)),
                ('seed', models.PositiveIntegerField(default=0)),
                ('options', models.JSONField(default=dict)),
                ('fingerprint', models.CharField(blank=True, max_length=200)),
                ('data_start', models.DateTimeField(null=True)),
                ('data_end', models.DateTimeField(null=True)),
                ('trained_by', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('until', models.DateTimeField(null=True)),
                ('budget_seconds', models.FloatField(null=True)),
                ('trial_limit', models.PositiveIntegerField(default=1)),
                ('ranges', models.JSONField(default=dict)),
                ('activate', models.BooleanField(default=False)),
                ('created_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('dataset', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='datasets.dataset')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.RESTRICT, related_name='run', to='jobs.job')),
                ('site', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='%(class)ss', to='sites.site')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.AddField(
            model_name='modelversion',
            name='run',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='versions', to='training.run'),
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('params', models.JSONField()),
                ('effort', models.FloatField()),
                ('state', models.CharField(choices=[('running', 'Running'), ('stopped', 'Stopped'), ('done', 'Done'), ('failed', 'Failed')], default='running', max_length=10)),
                ('loss', models.FloatField(null=True)),
                ('error', models.TextField(blank=True)),
                ('claim', models.UUIDField()),
                ('deaths', models.PositiveSmallIntegerField(default=0)),
                ('started_at', models.DateTimeField()),
                ('seconds', models.FloatField(default=0)),
                ('curve', models.JSONField(default=list)),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='training.run')),
            ],
            options={
                'ordering': ['number'],
                'constraints': [models.UniqueConstraint(fields=('run', 'number'), name='one_trial_per_number')],
            },
        ),
    ]
