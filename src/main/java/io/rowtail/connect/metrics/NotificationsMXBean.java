package io.rowtail.connect.metrics;

import io.rowtail.connect.record.Notification;
import java.util.List;

/** Debezium's JMX channel for notifications. */
public interface NotificationsMXBean {
    List<Notification> getNotifications();

    void reset();
}
