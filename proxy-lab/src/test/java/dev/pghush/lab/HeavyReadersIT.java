package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.FakeServer;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.FutureTask;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The costliest things that a reader of the admin port can ask for. */
@Tag("process")
class HeavyReadersIT extends Rig {
    @Test
    void probesAreAnsweredBesideASourceOfLongNoticesUnderAThousandPatterns() throws Exception {
        Hush proxy = proxy(rules(1000, i -> "(?i)error.*code \\\\d+" + i + "7"));
        login(proxy.port()).query("select say('notice', repeat('error code 1 ', 540), 3)");
        Object site = offenders(proxy).get(0).get("site_id");
        FutureTask<String> source = new FutureTask<>(() -> proxy.admin().get("/api/source?site=" + site));
        new Thread(source).start();
        do {
            assertThat(proxy.admin().get("/livez")).isEqualTo("ok\n");
            assertThat(proxy.admin().get("/readyz")).isEqualTo("ok\n");
        } while (!source.isDone());
        assertThat(source.get()).contains("error code 1 error code 1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"128m", "4g"})
    void scrapesOfManyUsersAndRulesNeedNoFullCollection(String memory) throws Exception {
        Frame[] answer = Stream.concat(
                        IntStream.range(0, 300).mapToObj(job -> Frame.notice("job " + job + " ran")),
                        Stream.of(Frame.READY))
                .toArray(Frame[]::new);
        FakeServer server = own(new FakeServer(client -> {
            client.packet();
            client.send(Frame.AUTHENTICATED, Frame.READY);
            while (client.read().type() == 'Q') {
                client.send(answer);
            }
        }));
        Path collections = scratch.path().resolve("gc.log");
        ProxyProcess proxy = own(new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                server.port(),
                "network.threads = 2, summary.enabled = false\n" + rules(300, i -> "job " + i + " "),
                "-XX:MaxRAM=" + memory + " -Xlog:gc:file=" + collections));
        for (int user = 0; user < 199; user++) {
            try (Wire client = Wire.login(proxy.port(), "user", "user" + user)) {
                assertThat(client.query("run")).containsExactly(Frame.READY);
            }
        }
        // The first scrapes make the meters, and the heap grows for them once.
        scrape(proxy.admin(), 5);
        long before = fullCollections(collections);
        scrape(proxy.admin(), 20);
        assertThat(fullCollections(collections) - before)
                .as(Files.readString(collections))
                .isLessThanOrEqualTo(1);
        assertThat(proxy.admin().metric("pghush_notices_suppressed_total", "rule=\"r299\""))
                .isEqualTo(199);
        assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(199 * 300);
        assertThat(proxy.admin().balanced()).isTrue();
    }

    private static void scrape(Admin admin, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            URLConnection scrape = URI.create(admin.url("/metrics")).toURL().openConnection();
            scrape.setRequestProperty("X-Prometheus-Scrape-Timeout-Seconds", "10");
            assertThat(scrape.getInputStream().readAllBytes()).hasSize(scrape.getContentLength());
        }
    }

    private static long fullCollections(Path log) throws IOException {
        return Files.readAllLines(log).stream()
                .filter(line -> line.contains("Pause Full"))
                .count();
    }

    private static String rules(int count, IntFunction<String> pattern) {
        return IntStream.range(0, count)
                .mapToObj(i -> "{ name = r" + i + ", match.message = \"" + pattern.apply(i) + "\", action = drop }")
                .collect(joining("\n", "rules = [", "]\n"));
    }
}
