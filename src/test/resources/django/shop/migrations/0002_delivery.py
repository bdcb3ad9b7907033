import datetime

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("shop", "0001_initial")]
    operations = [
        migrations.AddField("Order", "shipped", models.DateTimeField(null=True)),
        migrations.AddField("Order", "slot", models.TimeField(default=datetime.time(9, 30))),
        migrations.RenameField("Order", "total", "amount"),
        migrations.RemoveField("Order", "coupon"),
    ]
