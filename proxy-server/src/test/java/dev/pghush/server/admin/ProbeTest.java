package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.count.Books;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.ProxyServer;
import dev.pghush.core.transport.ProxySettings;
import dev.pghush.core.transport.Transport;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class ProbeTest {
    @Test
    void livezFailsWhileARuleHoldsAnEventLoop() throws Exception {
        CompletableFuture<Void> stuck = new CompletableFuture<>();
        CompletableFuture<Void> release = new CompletableFuture<>();
        NoticePolicy blocking = session -> {
            stuck.complete(null);
            release.join();
            return (notice, now) -> Verdict.PASS;
        };
        try (ServerSocket upstream = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                ProxyServer proxy =
                        new ProxyServer(settings(upstream.getLocalPort()), blocking, new Books(), nanos -> {});
                Socket client = new Socket(InetAddress.getLoopbackAddress(), ((Address.Tcp) proxy.address()).port())) {
            client.getOutputStream().write(new byte[] {0, 0, 0, 9, 0, 3, 0, 0, 0});
            stuck.get(10, SECONDS);
            assertThat(Endpoints.alive(proxy.ping()).get().status().code()).isEqualTo(503);
            release.complete(null);
            assertThat(Endpoints.alive(proxy.ping()).get().status().code()).isEqualTo(200);
        }
    }

    private static ProxySettings settings(int upstreamPort) {
        return new ProxySettings(
                new Address.Tcp("localhost", 0),
                () -> null,
                peer -> false,
                client -> true,
                new Address.Tcp("localhost", upstreamPort),
                () -> null,
                Duration.ofSeconds(5),
                Duration.ofSeconds(30),
                10,
                1000,
                1024,
                10,
                Transport.best(),
                1);
    }
}
