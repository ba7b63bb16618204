package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Peer;
import dev.pghush.lab.proxy.ProxyProcess;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("system")
class RollingRestartIT extends Rig {
    private final AtomicInteger committed = new AtomicInteger();
    private final AtomicInteger refusedAtStart = new AtomicInteger();
    private volatile boolean done;

    @Test
    void twoReplicasRestartInTurnAndNoTransactionIsCutPartWay() throws Exception {
        POSTGRES.sql("create table halves (half int)");
        List<String> settings = new ArrayList<>();
        List<ProxyProcess> replicas = new ArrayList<>();
        StringBuilder servers = new StringBuilder("option httpchk GET /readyz\ntimeout check 10s\n");
        for (int i = 0; i < 2; i++) {
            settings.add("listen.address = %d, admin.address = %d, shutdown.delay = 500ms"
                    .formatted(Machine.freePort(), Machine.freePort()));
            replicas.add(own(new ProxyProcess(POSTGRES.port(), settings.get(i))));
            servers.append("server r%d 127.0.0.1:%d check port %d inter 100ms fall 1 rise 1\n"
                    .formatted(
                            i, replicas.get(i).port(), replicas.get(i).admin().port()));
        }
        Peer balancer = own(Peer.haproxy(servers.toString()));
        HikariDataSource pool = own(new HikariDataSource());
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + balancer.port() + "/postgres?user=postgres&sslmode=disable");
        pool.setAutoCommit(false);
        pool.setMaximumPoolSize(4);
        List<FutureTask<Void>> workers = Stream.generate(() -> new FutureTask<>(() -> work(pool)))
                .limit(4)
                .toList();
        workers.forEach(worker -> new Thread(worker).start());

        for (int i = 0; i < 2; i++) {
            ProxyProcess old = replicas.get(i);
            await().until(() -> old.admin().soFar("pghush_notices_received_total") > 5000);
            old.process().signal("TERM");
            assertThat(old.process().exitStatus()).isZero();
            own(new ProxyProcess(POSTGRES.port(), settings.get(i)));
            balancer.process().awaitOutput("r" + i + " is UP");
        }
        int before = committed.get();
        await().until(() -> committed.get() > before + 20);
        done = true;
        for (FutureTask<Void> worker : workers) {
            worker.get();
        }
        assertThat(POSTGRES.sql("select count(*) || ' ' || sum(half) from halves"))
                .isEqualTo(2 * committed.get() + " 0");
        assertThat(refusedAtStart.get())
                .as("at most once for each connection at each restart")
                .isLessThanOrEqualTo(8);
    }

    /** A pool may hand out a connection that was closed at rest, so only a transaction's first statement may fail. */
    private Void work(HikariDataSource pool) throws SQLException {
        while (!done) {
            try (Connection connection = pool.getConnection()) {
                if (catchThrowable(() -> Sql.value(connection, "insert into halves values (1)")) != null) {
                    refusedAtStart.incrementAndGet();
                    continue;
                }
                Sql.value(connection, "select flood(300), pg_sleep(0.02)");
                Sql.value(connection, "insert into halves values (-1)");
                connection.commit();
                committed.incrementAndGet();
            }
        }
        return null;
    }
}
