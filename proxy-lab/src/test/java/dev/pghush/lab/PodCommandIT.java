package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A command from {@code kubectl exec}, beside the proxy and under the same memory limit. */
@Tag("process")
class PodCommandIT extends Rig {
    private static final String LAUNCHER =
            ProxyProcess.launcher(Machine.checkout()).toString();

    @Test
    void theProxyLeavesRoomForOneCommandWhichKeepsToIt() throws Exception {
        ProxyProcess proxy =
                own(new ProxyProcess(launcher("env PGHUSH_POD_MIB=192 " + LAUNCHER), POSTGRES.port(), "", ""));
        assertThat(proxy.admin().metric("pghush_buffered_limit_bytes"))
                .as("a fifth of the heap of 128 MiB")
                .isBetween(8L << 20, 9L << 20);
        Wire client = login(proxy.port());
        for (int site = 0; site < 600; site++) {
            client.query("do $$ begin" + "\n".repeat(site)
                    + " for i in 1..120 loop raise notice 'row %', i; end loop; end $$");
        }
        Child suggest = inPod(192, "suggest", "--admin", proxy.admin().address());
        AtomicLong peak = new AtomicLong();
        await().ignoreExceptions()
                .until(() -> !suggest.alive() || peak.accumulateAndGet(suggest.anonymousBytes(), Math::max) < 0);
        assertThat(suggest.succeed()).contains("hush-");
        assertThat(peak.get()).isBetween(10L << 20, 56L << 20);

        Child tail = inPod(192, "tail", "--admin", proxy.admin().address());
        await().until(() ->
                !client.query("select flood(300)").isEmpty() && tail.output().contains("processing row"));
        Child second = inPod(192, "top", "--admin", proxy.admin().address());
        assertThat(second.exitStatus()).isOne();
        assertThat(second.output()).contains("one command at a time", String.valueOf(tail.pid()));
        tail.close();
        assertThat(inPod(192, "top", "--admin", proxy.admin().address()).succeed())
                .startsWith("Notices are");
    }

    @Test
    void aSmallerLimitIsAllTheProxys() throws Exception {
        Child top = inPod(128, "top", "--admin", String.valueOf(Machine.freePort()));
        assertThat(top.exitStatus()).isOne();
        assertThat(top.output()).contains("128 MiB leave no room", "port-forward");
    }

    private Child inPod(int limit, String... command) throws IOException {
        return own(new Child(
                Stream.concat(Stream.of(LAUNCHER), Stream.of(command)).toList(),
                // These are the proxy's, and would take 100 MiB at once.
                Map.of("PGHUSH_POD_MIB", String.valueOf(limit), "JAVA_OPTS", "-Xms100m -XX:+AlwaysPreTouch")));
    }
}
