from django import template

from apps.training.damage import damage_alerts

register = template.Library()
register.simple_tag(damage_alerts)
