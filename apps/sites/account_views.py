"""The pages at which a password is chosen or given."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth import views as auth
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, UserCreationForm
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.crypto import constant_time_compare

from apps.sites import throttle
from apps.sites.people import setup_path


def setup(request: HttpRequest, key: str) -> HttpResponse:
    def check_link() -> None:
        if not constant_time_compare(request.path, setup_path() or ""):
            raise Http404

    check_link()
    form: UserCreationForm = UserCreationForm(request.POST or None)
    if not form.is_valid():
        return render(request, "sites/setup.html", {"form": form})
    user = form.save(commit=False)
    user.is_superuser = True
    with transaction.atomic():
        check_link()  # hashing the password took long enough for someone else to use it
        user.save()
    login(request, user)
    return throttle.remember_place(request, redirect("sites"))


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:  # a box was left empty, so no password is checked
            return self.cleaned_data
        with throttle.attempt(self.request, self.cleaned_data["username"]):
            return super().clean()


class SignIn(auth.LoginView):
    form_class = SignInForm
    template_name = "sites/sign_in.html"
    # Django puts its own kind of `site` here, which the top bar would take for a mine.
    extra_context = {"site": None, "awaits_setup": lambda: bool(setup_path())}

    def form_valid(self, form: Any) -> HttpResponse:
        return throttle.remember_place(self.request, super().form_valid(form))

    def form_invalid(self, form: Any) -> HttpResponse:
        status = 429 if form.has_error("__all__", throttle.CODE) else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


class ChangeForm(PasswordChangeForm):
    """A screen that was left signed in must not be a place to guess at leisure."""

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_old_password(self) -> str:
        with throttle.attempt(self.request, self.user.get_username()):
            return super().clean_old_password()


class ChangePassword(auth.PasswordChangeView):
    form_class = ChangeForm
    template_name = "sites/password.html"
    success_url = reverse_lazy("sites")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}


class ChoosePassword(auth.PasswordResetConfirmView):
    """At a one-time link. It signs them in, whatever anyone has been guessing."""

    template_name = "sites/password.html"
    success_url = reverse_lazy("sites")
    post_reset_login = True

    def form_valid(self, form: Any) -> HttpResponse:
        throttle.unlock(form.user.get_username())
        return throttle.remember_place(self.request, super().form_valid(form))
