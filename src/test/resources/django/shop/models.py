import datetime

from django.conf import settings
from django.db import models


class Order(models.Model):
    customer = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    placed = models.DateTimeField(auto_now_add=True)
    end = models.DateField()
    default = models.BooleanField(default=False)
    amount = models.DecimalField(max_digits=10, decimal_places=2)
    shipped = models.DateTimeField(null=True)
    slot = models.TimeField(default=datetime.time(9, 30))
    coupon = models.CharField(max_length=20, null=True)
