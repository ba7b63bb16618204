package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.Transport;
import dev.pghush.rules.attribution.Tail;
import dev.pghush.server.report.Snapshot;
import dev.pghush.server.report.SnapshotRequest;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The admin port while a report or a scrape does not come to an end. */
class BlockedReportTest {
    private final CompletableFuture<Void> blocked = new CompletableFuture<>();
    private final CompletableFuture<Void> release = new CompletableFuture<>();
    private final Metrics metrics = new Metrics("test");
    private final AdminServer server = new AdminServer(
            new BlockedReplica(),
            metrics,
            new Tail(),
            new Access(new Address.Tcp("127.0.0.1", 0), () -> null, () -> false, peer -> false),
            Transport.NIO,
            false);

    BlockedReportTest() throws IOException {}

    @AfterEach
    void end() {
        server.close();
        release.complete(null);
    }

    @Test
    void probesScrapesTailsAndThePageDoNotWaitForAReport() throws Exception {
        askAndWaitUntilBlocked("/api/offenders");
        for (String path : List.of("/livez", "/readyz", "/metrics", "/api/tail", "/")) {
            assertThat(status(path)).as(path).isEqualTo(200);
        }
    }

    @Test
    void probesAndTheReloaderDoNotWaitForAScrape() throws Exception {
        metrics.show(() -> {
            block();
            return List.of();
        });
        askAndWaitUntilBlocked("/metrics");
        assertThat(status("/livez")).isEqualTo(200);
        assertThat(status("/readyz")).isEqualTo(200);
        assertThat(CompletableFuture.runAsync(() -> metrics.reloaded(true))).succeedsWithin(10, SECONDS);
    }

    @Test
    void requestsWhoseReadersHaveGoneAreBoundedAndCostNoWork() {
        Worker worker = new Worker("test");
        worker.execute(this::block);
        AtomicInteger made = new AtomicInteger();
        List<CompletableFuture<Reply>> replies = IntStream.range(0, 1000)
                .mapToObj(i -> worker.reply(() -> CompletableFuture.completedFuture(i), () -> i == 7, input -> {
                    made.incrementAndGet();
                    return Reply.nothing();
                }))
                .toList();
        assertThat(replies.get(999))
                .isCompletedWithValueMatching(reply -> reply.status().code() == 503);
        release.complete(null);
        replies.forEach(CompletableFuture::join);
        assertThat(made).hasValue(1);
    }

    private void askAndWaitUntilBlocked(String path) throws Exception {
        try (Socket socket =
                new Socket(InetAddress.getLoopbackAddress(), server.address().port())) {
            socket.getOutputStream()
                    .write(("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n").getBytes(StandardCharsets.UTF_8));
            blocked.get(30, SECONDS);
        }
    }

    private int status(String path) throws IOException {
        HttpURLConnection http = (HttpURLConnection)
                URI.create("http://" + server.address() + path).toURL().openConnection();
        http.setReadTimeout(30_000);
        try {
            return http.getResponseCode();
        } finally {
            http.disconnect();
        }
    }

    private void block() {
        blocked.complete(null);
        release.join();
    }

    private final class BlockedReplica implements LocalReplica {
        @Override
        public CompletableFuture<Snapshot> snapshot(SnapshotRequest request, Executor executor) {
            return CompletableFuture.runAsync(BlockedReportTest.this::block, executor)
                    .thenCompose(done -> new CompletableFuture<>());
        }

        @Override
        public String id() {
            return "id";
        }

        @Override
        public String name() {
            return "name";
        }

        @Override
        public List<Address.Tcp> peers() {
            return List.of();
        }

        @Override
        public boolean ready() {
            return true;
        }

        @Override
        public CompletableFuture<Void> ping() {
            return CompletableFuture.completedFuture(null);
        }
    }
}
