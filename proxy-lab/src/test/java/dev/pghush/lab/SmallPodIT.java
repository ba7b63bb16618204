package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fills a pod of 128 MiB on a large node with the heaviest sessions, until it refuses one. */
@Tag("process")
class SmallPodIT extends Rig {
    private static final String RULES = IntStream.range(0, 100)
            .mapToObj(i -> "{ name = r" + i + ", match.message = \"job " + i + " ran\", action = drop }\n")
            .collect(joining("", "rules = [", "{ name = rest, action = drop, replay-before-error = 1000 }]\n"));

    /** A statement that has raised a notice with a long CONTEXT and then enough to fill its replay, and goes on. */
    private static final String NOTICES = new Frame('N', "SNOTICE\0Mdeep\0W" + "x".repeat(70_000) + "\0\0").wire()
            + Frame.notice("y".repeat(400)).wire().repeat(70)
            + new Frame('T', "\0\0").wire();

    @ParameterizedTest
    @CsvSource({"false, 3000", "true, 1500"})
    void sessionsAreServedUntilTheMemoryIsFullAndThenRefused(boolean tls, int atLeast) throws Exception {
        FakeServer server = own(new FakeServer(client -> {
            client.packet();
            client.send(Frame.AUTHENTICATED, Frame.READY).read();
            client.send(NOTICES);
        }));
        ProxyProcess proxy = own(new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                server.port(),
                RULES + (tls ? listenerTls(SERVER) : ""),
                ProxyProcess.SMALL_POD));
        long promised = proxy.admin().metric("pghush_sessions_limit");
        List<Wire> served = new ArrayList<>();
        long peak = 0;
        while (true) {
            Wire client = tls ? connect(proxy.port()).secure() : connect(proxy.port());
            List<Frame> greeting = client.send(Wire.startup(0)).answer();
            if (!greeting.contains(Frame.READY)) {
                assertThat(error(greeting)).startsWith("53300").contains("memory is full");
                break;
            }
            assertThat(client.send(Frame.query("x")).read().type()).isEqualTo('T');
            served.add(client);
            peak = Math.max(peak, proxy.process().anonymousBytes());
        }
        long live = proxy.liveHeap();
        System.out.printf(
                "%d sessions, RssAnon at most %d MiB, live heap %d MiB%n", served.size(), peak >> 20, live >> 20);
        assertThat(served).hasSizeGreaterThan(atLeast).hasSizeBetween((int) promised * 95 / 100, (int) promised);
        assertThat(peak).isLessThan(112L << 20);
        assertThat(proxy.admin().metric("pghush_buffered_bytes"))
                .isBetween(1L << 20, proxy.admin().metric("pghush_buffered_limit_bytes"));
        assertThat(live)
                .as("a third of the heap is left for full tables and for garbage")
                .isLessThan(28L << 20);

        served.get(0).reset();
        await().ignoreExceptions()
                .until(() -> (tls ? connect(proxy.port()).secure() : connect(proxy.port()))
                        .send(Wire.startup(0))
                        .answer()
                        .contains(Frame.READY));
    }
}
