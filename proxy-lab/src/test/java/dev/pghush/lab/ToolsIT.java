package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** PostgreSQL's own programs. Those tagged backup must be as new as the server. */
class ToolsIT extends Rig {
    @Test
    @Tag("clients")
    void psqlGetsNoneOfADroppedFloodAndTheRightResult() throws Exception {
        int port = proxy("rules = [{ name = all, action = drop, summary = false }]")
                .port();
        assertThat(client("psql", port, "-XAtc", "select flood(100000)").succeed())
                .isEqualTo("100000\n");
    }

    @Tag("clients")
    @ParameterizedTest
    @ValueSource(strings = {"simple", "extended", "prepared"})
    void pgbenchRunsInEachMode(String mode) throws Exception {
        int port = proxy("").port();
        client("pgbench", port, "-i", "-q").succeed();
        assertThat(client("pgbench", port, "-n", "-c", "4", "-t", "100", "-M", mode)
                        .succeed())
                .contains("processed: 400/400");
    }

    @Test
    @Tag("clients")
    @Tag("any-server")
    void aHundredReloadsUnderPgbenchAndAFloodLoseNoTransactionAndNoCount() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        client("pgbench", POSTGRES.port(), "-i", "-q").succeed();
        Child pgbench = client("pgbench", proxy.port(), "-n", "-c", "4", "-t", "1500");
        Wire flooder = login(proxy.port());
        int floods = 0;
        long delivered = 0;
        for (; floods < 100 || pgbench.alive(); floods++) {
            flooder.send(Frame.query("select flood(3000)"));
            proxy.reconfigure(
                    floods % 2 == 0
                            ? "rules = [{ name = odd, action = sample, one-in = 7, strip = context }]"
                            : DROP_ALL);
            delivered += flooder.weigh('N');
        }
        assertThat(pgbench.succeed()).contains("processed: 6000/6000");
        assertThat(POSTGRES.sql("select count(*) from pgbench_history")).isEqualTo("6000");
        assertThat(proxy.admin().metric("pghush_config_reloads_total", "success"))
                .isGreaterThanOrEqualTo(100);
        assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(3000L * floods);
        assertThat(proxy.admin().metric("pghush_notices_forwarded_bytes_total")).isEqualTo(delivered);
    }

    @Test
    @Tag("backup")
    void pgDumpAndPgRestore() throws Exception {
        int port = proxy(DROP_ALL).port();
        POSTGRES.sql("create database restored");
        POSTGRES.sql("create table dumped as select i, md5(i::text) from generate_series(1, 50000) i");
        String dump = scratch.path().resolve("dump").toString();
        client("pg_dump", port, "-Fc", "-t", "dumped", "-f", dump).succeed();
        client("pg_restore", port, "-d", "restored", dump).succeed();
        String digest = "select md5(string_agg(md5, '' order by i)) from dumped";
        assertThat(value(login(port, "database", "restored").query(digest))).isEqualTo(POSTGRES.sql(digest));
    }

    @Test
    @Tag("backup")
    void pgBasebackup() throws Exception {
        String backup = scratch.path().resolve("backup").toString();
        client("pg_basebackup", proxy(DROP_ALL).port(), "-D", backup, "--checkpoint=fast", "--no-sync")
                .succeed();
        assertThat(client("pg_verifybackup", 0, backup).succeed()).contains("successfully verified");
    }

    @Test
    @Tag("clients")
    void pgRecvlogical() throws Exception {
        int port = proxy(DROP_ALL).port();
        POSTGRES.sql("create table published (word text); create publication everything for table published");
        client("pg_recvlogical", port, "-d", "postgres", "--slot=s", "--create-slot", "--plugin=pgoutput")
                .succeed();
        POSTGRES.sql("insert into published values ('replicated')");
        String end = POSTGRES.sql("select pg_current_wal_lsn()");
        assertThat(client(
                                "pg_recvlogical",
                                port,
                                "-d",
                                "postgres",
                                "--slot=s",
                                "--start",
                                "--endpos=" + end,
                                "-f",
                                "-",
                                "-o",
                                "proto_version=1",
                                "-o",
                                "publication_names=everything")
                        .succeed())
                .contains("replicated");
    }
}
