package io.rowtail.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rowtail.rig.Server;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The network between an agent and one consumer, on loopback. It keeps what the agent sends, and can be cut. */
public final class TestLink implements AutoCloseable {
    private final ServerSocket entrance = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final List<ByteArrayOutputStream> answers = new CopyOnWriteArrayList<>();
    private boolean isCut;

    public TestLink(TestAgent agent) throws IOException {
        this(agent.port());
    }

    public TestLink(int agentPort) throws IOException {
        threads.execute(() -> {
            while (!entrance.isClosed()) {
                try {
                    join(entrance.accept(), agentPort);
                } catch (IOException closed) {
                    // The loop ends if it was the entrance.
                }
            }
        });
    }

    private synchronized void join(Socket consumer, int port) throws IOException {
        sockets.add(consumer);
        if (isCut) {
            consumer.close();
            return;
        }
        Socket agent = new Socket(InetAddress.getLoopbackAddress(), port);
        sockets.add(agent);
        ByteArrayOutputStream answer = new ByteArrayOutputStream();
        answers.add(answer);
        threads.execute(() -> relay(consumer, agent, OutputStream.nullOutputStream()));
        threads.execute(() -> relay(agent, consumer, answer));
    }

    private void relay(Socket from, Socket to, OutputStream copy) {
        try (from;
                to) {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[8192];
            for (int count; (count = from.getInputStream().read(buffer)) > 0; ) {
                synchronized (this) { // Waits out a stall.
                    copy.write(buffer, 0, count);
                }
                to.getOutputStream().write(buffer, 0, count);
            }
        } catch (IOException closed) {
            // Both ends know.
        }
    }

    public String url() {
        return "http://" + Server.HOST + ":" + entrance.getLocalPort();
    }

    /** Every byte that has left the agent, connection by connection. */
    public String fromAgent() {
        return String.join("\n", answers.stream().map(it -> it.toString(UTF_8)).toList());
    }

    public synchronized void cut() throws IOException {
        isCut = true;
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    /** Passes nothing on for so long, and tells neither end, as when a cable is pulled. */
    public synchronized void stall(Duration length) throws InterruptedException {
        Thread.sleep(length.toMillis());
    }

    public synchronized void mend() {
        isCut = false;
    }

    @Override
    public void close() throws IOException {
        entrance.close();
        cut();
        threads.shutdown();
    }
}
