package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A drain and a client whose answer still lies in the system's buffers. */
@Tag("any-server")
class DrainIT extends Rig {
    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void aClientThatWritesBeforeItHasReadItsCommittedRowsGetsThemAll(String transport) throws Exception {
        Hush proxy = proxy("network.transport = " + transport);
        String table = "drained_" + transport;
        POSTGRES.sql("create table " + table + " (line text)");
        Wire idle = login(proxy.port());
        Wire slow = own(Wire.connectNarrow(proxy.port())).send(Wire.startup(0)).ready();
        slow.send(Frame.query(
                "insert into " + table + " select repeat('x', 1000) from generate_series(1, 100) returning line"));
        await().until(() -> POSTGRES.sql("select count(*) from " + table).equals("100"));
        FutureTask<Void> drain = new FutureTask<>(() -> {
            proxy.program().drain();
            return null;
        });
        new Thread(drain).start();

        // That is longer than a client with nothing to read has to close.
        await().pollDelay(Duration.ofMillis(2500)).until(() -> proxy.admin().metric("pghush_sessions_active") <= 1);
        assertThat(error(idle.answer())).startsWith("57P01");
        slow.send(Frame.query("select 1"));
        assertThat(slow.answer()).filteredOn(frame -> frame.type() == 'D').hasSize(100);
        assertThat(error(slow.answer())).startsWith("57P01");
        slow.close();
        drain.get();
        assertThat(log()).doesNotContain("shutdown.drain-timeout");
    }
}
