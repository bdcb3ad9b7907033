from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("shop", "0002_delivery")]
    operations = [migrations.AddField("Order", "coupon", models.CharField(max_length=20, null=True))]
