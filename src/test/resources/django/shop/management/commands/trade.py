import datetime
import decimal

from django.contrib.auth.models import Group, Permission, User, update_last_login
from django.contrib.sessions.backends.db import SessionStore
from django.core.management import BaseCommand
from django.db.models import F
from django.utils import timezone

from shop.models import Order


class Command(BaseCommand):
    help = "Uses the shop as a day's requests would."

    def handle(self, **options):
        staff = Group.objects.create(name="staff")
        staff.permissions.set(Permission.objects.filter(codename__endswith="order"))
        for number in range(3):
            user = User.objects.create_user(f"user{number}", password="secret", is_staff=number == 0)
            user.groups.add(staff)
            update_last_login(None, user)
            session = SessionStore()
            session["user"] = user.pk
            session.save()
            Order.objects.create(
                customer=user, end=datetime.date(2025, 1, 31), default=True, amount=decimal.Decimal("19.99")
            )
        Order.objects.filter(pk=1).update(amount=F("amount") - decimal.Decimal("0.25"), shipped=timezone.now())
        User.objects.get(username="user1").delete()
        session.delete()
