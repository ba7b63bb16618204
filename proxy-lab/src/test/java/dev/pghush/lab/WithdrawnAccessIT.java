package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Wire;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A request that is open when a reload takes its access away. */
@Tag("any-server")
class WithdrawnAccessIT extends Rig {
    /** The lines of an answer so far. */
    private record Reader(List<String> lines, CompletableFuture<Void> ended) {
        boolean has(String text) {
            return lines.stream().anyMatch(line -> line.contains(text));
        }
    }

    @Test
    void aChangedTokenEndsTheTailsOfTheOldOne() throws Exception {
        Path token = scratch.write("token", "first");
        Hush proxy = proxy(withToken(token));
        Reader old = tail(proxy, "first", proxy);
        Files.writeString(token, "second");
        proxy.program().reload();
        assertCutOff(old, proxy);
        tail(proxy, "second", proxy);
    }

    @Test
    void aFirstTokenEndsTheTailsThatHadNone() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        Reader old = tail(proxy, "", proxy);
        proxy.reconfigure(withToken(scratch.write("token", "first")));
        assertCutOff(old, proxy);
    }

    @Test
    void distrustOfLoopbackEndsOnlyTheTailsWithoutTheToken() throws Exception {
        String settings = withToken(scratch.write("token", "first"));
        Hush proxy = proxy(settings + "admin.trust-loopback = true");
        Reader trusted = tail(proxy, "", proxy);
        Reader bearer = tail(proxy, "first", proxy);
        proxy.reconfigure(settings);
        assertCutOff(trusted, proxy);
        await().until(() -> bearer.has("secret"));
    }

    @Test
    void aPeerThatChangesItsTokenIsNoLongerRelayed() throws Exception {
        Hush peer = proxy(DROP_ALL);
        Reader relayed = tail(proxy(withPeer(peer.admin().port())), "", peer);
        peer.reconfigure(withToken(scratch.write("token", "first")));
        say(peer, "secret");
        await().until(() -> relayed.has("it wants its admin token"));
        assertThat(relayed.has("secret")).isFalse();
    }

    @Test
    void aPeerThatLeavesTheFileIsNoLongerRelayed() throws Exception {
        CompletableFuture<Void> asked = new CompletableFuture<>();
        CompletableFuture<Void> left = new CompletableFuture<>();
        FakeServer peer = own(new FakeServer(relay -> {
            relay.send("HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n");
            asked.complete(null);
            await().until(() -> !takesAComment(relay));
            left.complete(null);
        }));
        Hush proxy = proxy(withPeer(peer.port()));
        Reader reader = tail(proxy, "", proxy);
        asked.get();
        proxy.reconfigure(DROP_ALL);
        await().until(left::isDone);
        assertThat(reader.ended).isNotDone();
    }

    @Test
    void aReportThatWasAskedForBeforeTheTokenChangedIsNotSent() throws Exception {
        CompletableFuture<Void> asked = new CompletableFuture<>();
        CompletableFuture<Void> changed = new CompletableFuture<>();
        FakeServer slowPeer = own(new FakeServer(relay -> {
            asked.complete(null);
            changed.join();
        }));
        Hush proxy = proxy(withPeer(slowPeer.port()));
        say(proxy, "secret");
        Reader old = ask(proxy, "/api/offenders", "");
        asked.get();
        proxy.reconfigure(withToken(scratch.write("token", "first")));
        changed.complete(null);
        old.ended.get();
        assertThat(old.lines).isEmpty();
    }

    private void assertCutOff(Reader reader, Hush proxy) throws IOException {
        say(proxy, "secret");
        await().until(reader.ended::isDone);
        assertThat(reader.has("secret")).isFalse();
    }

    /** A tail of a proxy that has shown a notice of {@code source}. */
    private Reader tail(Hush proxy, String token, Hush source) throws IOException {
        Reader reader = ask(proxy, "/api/tail", token);
        Wire session = login(source.port());
        await().pollInterval(Duration.ofMillis(50))
                .until(() -> !session.query("select say('notice', 'hello')").isEmpty() && reader.has("hello"));
        return reader;
    }

    private Reader ask(Hush proxy, String path, String token) throws IOException {
        Socket socket =
                own(new Socket(InetAddress.getLoopbackAddress(), proxy.admin().port()));
        new Wire(socket)
                .send("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + token + "\r\n\r\n");
        BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
        List<String> lines = new CopyOnWriteArrayList<>();
        return new Reader(
                lines,
                CompletableFuture.runAsync(() -> in.lines().forEach(lines::add), task -> new Thread(task).start()));
    }

    private void say(Hush proxy, String message) throws IOException {
        login(proxy.port()).query("select say('notice', '" + message + "')");
    }

    private static boolean takesAComment(Wire relay) {
        try {
            relay.send(":\n\n");
            return true;
        } catch (IOException closed) {
            return false;
        }
    }

    private static String withToken(Path file) {
        return DROP_ALL + "\nadmin.token-file = \"" + file + "\"\n";
    }

    private static String withPeer(int port) {
        return DROP_ALL + "\nadmin.peers = [" + port + "]\n";
    }
}
