import datetime
import decimal

from django.conf import settings
from django.db import migrations, models


def first_orders(apps, schema_editor):
    customer = apps.get_model("auth", "User").objects.create(username="first")
    for day in (1, 2, 3):
        apps.get_model("shop", "Order").objects.create(
            customer=customer, end=datetime.date(2024, 3, day), total=decimal.Decimal(10 * day), coupon="OLD"
        )


class Migration(migrations.Migration):
    dependencies = [migrations.swappable_dependency(settings.AUTH_USER_MODEL)]
    operations = [
        migrations.CreateModel(
            "Order",
            [
                ("id", models.BigAutoField(primary_key=True)),
                ("customer", models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)),
                ("placed", models.DateTimeField(auto_now_add=True)),
                ("end", models.DateField()),
                ("default", models.BooleanField(default=False)),
                ("total", models.DecimalField(max_digits=10, decimal_places=2)),
                ("coupon", models.CharField(max_length=20, null=True)),
            ],
        ),
        migrations.RunPython(first_orders),
    ]
