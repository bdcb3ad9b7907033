package io.rowtail.connect.metrics;

import io.rowtail.connect.record.Notification;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.management.MBeanNotificationInfo;
import javax.management.NotificationBroadcasterSupport;

/** Keeps a task's latest notifications for JMX, and passes each on to the bean's listeners. */
public final class RecentNotifications extends NotificationBroadcasterSupport implements NotificationsMXBean {
    private static final String TYPE = "debezium.notification";
    private static final int KEPT = 1000;

    private final Deque<Notification> recent = new ArrayDeque<>();
    private final AtomicLong sequence = new AtomicLong();

    RecentNotifications() {
        super(new MBeanNotificationInfo(
                new String[] {TYPE}, javax.management.Notification.class.getName(), "A snapshot's progress"));
    }

    public void add(Notification notification) {
        synchronized (this) {
            if (recent.size() == KEPT) {
                recent.remove();
            }
            recent.add(notification);
        }
        var message = new javax.management.Notification(
                TYPE, this, sequence.incrementAndGet(), notification.timestamp(), "sqlite generated a notification");
        message.setUserData(notification.json());
        sendNotification(message);
    }

    @Override
    public synchronized List<Notification> getNotifications() {
        return List.copyOf(recent);
    }

    @Override
    public synchronized void reset() {
        recent.clear();
    }
}
