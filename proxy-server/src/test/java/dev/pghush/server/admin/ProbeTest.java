package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.Verdict;
import dev.pghush.core.transport.Address;
import dev.pghush.core.transport.ProxyServer;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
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
                ProxyServer proxy = ProxyServer.builder(new Address.Tcp("localhost", upstream.getLocalPort()))
                        .listen(new Address.Tcp("localhost", 0))
                        .start(blocking);
                Socket client = new Socket(InetAddress.getLoopbackAddress(), ((Address.Tcp) proxy.address()).port())) {
            client.getOutputStream().write(new byte[] {0, 0, 0, 9, 0, 3, 0, 0, 0});
            stuck.get(10, SECONDS);
            assertThat(Endpoints.alive(proxy.ping()).get().status().code()).isEqualTo(503);
            release.complete(null);
            assertThat(Endpoints.alive(proxy.ping()).get().status().code()).isEqualTo(200);
        }
    }
}
