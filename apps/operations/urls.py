from django.urls import URLPattern

outside_sites: list[URLPattern] = []
pages: list[URLPattern] = []
api: list[URLPattern] = []
