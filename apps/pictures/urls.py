from django.urls import path

from apps.pictures import api as endpoints
from apps.pictures import views

SET = "pictures/<int:dataset>/"
ONE = SET + "picture/<int:pk>/"
API_SET = "picture-sets/<int:dataset>/"

pages = [
    path("pictures/", views.start, name="pictures"),
    path(SET, views.picture_set, name="picture-set"),
    path(SET + "export/", views.export, name="picture-export"),
    path(SET + "remove/", views.remove_set, name="picture-set-remove"),
    path(SET + "jobs/<int:pk>/", views.settle_import, name="picture-import"),
    path(ONE, views.picture, name="picture"),
    path(ONE + "file/", views.picture_file, name="picture-file"),
    path(ONE + "remove/", views.remove_picture, name="picture-remove"),
    path("pictures/models/<int:pk>/curves/", views.curves, name="detector-curves"),
    path("pictures/models/<int:pk>/onnx/", views.onnx, name="detector-onnx"),
]
api = [
    path("training/models/<int:pk>/onnx/", endpoints.Onnx.as_view(), name="api-detector-onnx"),
    path("picture-sets/", endpoints.PictureSets.as_view(), name="api-picture-sets"),
    path(API_SET, endpoints.OneSet.as_view(), name="api-picture-set"),
    path(API_SET + "export/", endpoints.Export.as_view(), name="api-picture-export"),
    path(API_SET + "picture/", endpoints.Pictures.as_view(), name="api-pictures"),
    path(API_SET + "picture/<int:pk>/", endpoints.OnePicture.as_view(), name="api-picture"),
    path(API_SET + "picture/<int:pk>/file/", endpoints.PictureFile.as_view(), name="api-picture-file"),
]
