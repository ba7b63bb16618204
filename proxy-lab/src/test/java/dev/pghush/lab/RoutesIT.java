package dev.pghush.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.pghush.lab.os.Machine;
import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.postgres.Sql;
import dev.pghush.lab.proxy.Admin;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.InForce;
import dev.pghush.server.report.Offenders;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One process before many servers, and what a reload does to it. */
@Tag("any-server")
class RoutesIT extends Rig {
    private static final List<Postgres> SHARDS = new ArrayList<>();
    private static final String WHICH_SERVER = "select current_setting('port')";

    @BeforeAll
    static void startShards() throws Exception {
        while (SHARDS.size() < 3) {
            SHARDS.add(new Postgres());
        }
    }

    @AfterAll
    static void stopShards() {
        SHARDS.forEach(Postgres::close);
    }

    @Test
    void aCoordinatorFansOutToThreeServersAndARouteMovesUnderLoad() throws Exception {
        String others = route("b", 1, "mode = observe") + route("c", 2, "rules = []");
        Hush proxy = proxy(DROP_ALL + routes(route("a", 0, "") + others));
        POSTGRES.sql("create extension if not exists postgres_fdw");
        for (Postgres shard : SHARDS) {
            shard.sql("create view noisy as select current_setting('port')::int as port, flood(200)");
        }
        StringJoiner fanOut = new StringJoiner(" || ' ' || ", "select ", "");
        for (String name : List.of("a", "b", "c")) {
            POSTGRES.sql("""
                    create server shard_%1$s foreign data wrapper postgres_fdw options (host '127.0.0.1', port '%2$d', dbname 'postgres');
                    create user mapping for postgres server shard_%1$s options (user 'postgres');
                    create foreign table noisy_%1$s (port int, flood int) server shard_%1$s options (table_name 'noisy')""".formatted(name, proxy.port(name)));
            fanOut.add("(select port from noisy_%s where flood = 200)".formatted(name));
            fanOut.add("(select port from dblink('%s', 'table noisy') as t(port int, flood int))"
                    .formatted(POSTGRES.link(proxy.port(name))));
        }
        String before = ports(0, 0, 1, 1, 2, 2);
        // postgres_fdw keeps its session, and dblink makes a new one each time.
        String after = ports(0, 2, 1, 1, 2, 2);
        List<String> answers = new CopyOnWriteArrayList<>();
        Wire coordinator = login(POSTGRES.port());
        FutureTask<Void> load = new FutureTask<>(() -> {
            while (Collections.frequency(answers, after) < 5) {
                answers.add(value(coordinator.query(fanOut.toString())));
            }
            return null;
        });
        new Thread(load).start();
        await().until(() -> answers.size() >= 5 || load.isDone());
        proxy.reconfigure(DROP_ALL + routes(route("a", 2, "") + others));
        load.get();

        assertThat(answers.stream().distinct()).containsExactly(before, after);
        long each = 400L * answers.size();
        Admin admin = proxy.admin();
        for (String name : List.of("a", "b", "c")) {
            assertThat(admin.metric("pghush_notices_received_total", "route=\"" + name + "\""))
                    .isEqualTo(each);
        }
        assertThat(admin.metric("pghush_notices_suppressed_total", "route=\"a\""))
                .isEqualTo(each)
                .isEqualTo(admin.metric("pghush_notices_suppressed_total"));
        assertThat(admin.metric("pghush_notices_suppressible_total", "route=\"b\""))
                .isEqualTo(each);
        assertThat(admin.metric("pghush_notices_forwarded_total", "route=\"c\""))
                .isEqualTo(each);
        assertThat(admin.get("/api/offenders?q=FDW", Offenders.class).offenders())
                .singleElement()
                .satisfies(row -> {
                    assertThat(row.routes()).containsExactly("a", "b", "c");
                    assertThat(row.notices()).isEqualTo(3 * each / 2);
                });
    }

    @Test
    void aSessionOnAServerThatItsRouteHasLeftIsCancelledByThisReplicaAndByAnother() throws Exception {
        Hush proxy = proxy(routes(route("a", 0, "")));
        Hush replica = proxy(routes(route("a", 0, "")));
        Wire session = login(proxy.port());
        for (Hush each : List.of(proxy, replica)) {
            each.reconfigure(routes(route("a", 1, "")));
            assertThat(Sql.value(each.port(), WHICH_SERVER)).isEqualTo(ports(1));
            assertCancelled(session, SHARDS.get(0), each.port());
        }
    }

    @Test
    void aRemovedRouteRefusesNewSessionsButCarriesCancelsUntilItsLastSessionEnds() throws Exception {
        Hush proxy = proxy(routes(route("a", 0, "") + route("b", 1, "")));
        int port = proxy.port("b");
        Wire session = login(port);
        session.query("select flood(3)");
        long upstreamBytes =
                proxy.admin().get("/api/offenders", Offenders.class).upstreamBytes();
        proxy.reconfigure(routes(route("a", 0, "")));

        assertThat(error(connect(port).send(Wire.startup(0)).answer()))
                .startsWith("57P03")
                .contains("no longer has a route");
        assertCancelled(session, SHARDS.get(1), port);
        assertThat(proxy.admin().metric("pghush_sessions_active", "route=\"b\""))
                .isOne();
        session.close();
        await().until(() -> catchThrowable(() -> Wire.connect(port).close()) instanceof ConnectException);
        await().until(() -> !proxy.admin().get("/metrics").contains("route=\"b\""));
        assertThat(proxy.admin().get("/api/offenders", Offenders.class).upstreamBytes())
                .isGreaterThan(upstreamBytes);

        proxy.reconfigure(routes(route("a", 0, "") + route("b", 1, "")));
        Sql.value(proxy.port("b"), "select flood(3)");
        assertThat(proxy.admin().metric("pghush_site_notices_bytes_total", "route=\"b\""))
                .isEqualTo(proxy.admin().metric("pghush_notices_received_bytes_total"));
    }

    @Test
    void aRouteThatCannotBindLeavesAllAsItWas() throws Exception {
        Hush proxy = proxy(routes(route("a", 0, "")));
        int free = Machine.freePort();
        proxy.reconfigure(DROP_ALL
                + routes(route("a", 1, "")
                        + route("b", 1, "listen.address = " + free)
                        + route("c", 2, "listen.address = " + POSTGRES.port())));

        assertThat(Sql.value(proxy.port("a"), WHICH_SERVER)).isEqualTo(ports(0));
        assertThat(notices(login(proxy.port("a")).query("select flood(2)"))).hasSize(2);
        assertThatThrownBy(() -> Wire.connect(free)).isInstanceOf(ConnectException.class);
        assertThat(proxy.admin().metric("pghush_config_last_reload_successful")).isZero();
        assertThat(inForce(proxy).reloadProblems()).singleElement().asString().contains("cannot listen on", "in use");
        assertThat(inForce(proxy).routes())
                .extracting(InForce.Route::upstream)
                .containsExactly("127.0.0.1:" + ports(0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void routesSwapTheirPortsAndWidenTheirAddresses(String transport) throws Exception {
        int one = Machine.freePort();
        int two = Machine.freePort();
        String network = "auth.passwordless-clients = 127.0.0.1, network.transport = " + transport;
        Hush proxy = proxy(
                network + routes(route("a", 0, "listen.address = " + one) + route("b", 1, "listen.address = " + two)));
        Wire session = login(one);
        proxy.reconfigure(network
                + routes(route("a", 0, "listen.address = \"0.0.0.0:" + two + "\"")
                        + route("b", 1, "listen.address = " + one)));

        assertThat(inForce(proxy).reloadProblems()).isEmpty();
        assertThat(Sql.value(one, WHICH_SERVER) + " " + Sql.value(two, WHICH_SERVER))
                .isEqualTo(ports(1, 0));
        assertCancelled(session, SHARDS.get(0), one);
    }

    @Test
    void aPortIsFreeAsSoonAsItsListenerHasMadeWay() throws Exception {
        int port = Machine.freePort();
        String settings = "network.transport = nio, listen.address = \"%s:" + port + "\"";
        Hush proxy = proxy(settings.formatted("127.0.0.1"));
        // The JDK frees the port only at the selector's next round, and it takes many moves to come ahead of that.
        for (int move = 0; move < 400; move++) {
            proxy.reconfigure(settings.formatted(move % 2 == 0 ? "0.0.0.0" : "127.0.0.1"));
        }
        assertThat(proxy.admin().metric("pghush_config_reloads_total", "failure"))
                .isZero();
    }

    @Test
    void eachRouteHasItsOwnTlsAndRulesCanNameIt() throws Exception {
        Hush proxy = proxy(
                listenerTls(SERVER) + "rules = [{ name = r, match.route = \"p*\", action = drop, summary = false }]"
                        + routes(route("secure", 0, "") + route("plain", 1, "listen.tls = null")));
        assertThat(error(connect(proxy.port("secure")).send(Wire.startup(0)).answer()))
                .contains("requires TLS");
        assertThat(notices(connect(proxy.port("secure"))
                        .secure()
                        .send(Wire.startup(0))
                        .ready()
                        .query("select flood(2)")))
                .hasSize(2);
        assertThat(notices(login(proxy.port("plain")).query("select flood(2)"))).isEmpty();
        assertThat(proxy.admin().get("/metrics").lines().filter(line -> line.startsWith("pghush_certificate")))
                .singleElement()
                .asString()
                .contains("route=\"secure\"");
    }

    @Test
    void onlyAFileWithRoutesGivesTheMetricsALabelForThem() throws Exception {
        Hush proxy = proxy("");
        for (String settings : List.of("", routes(route("a", 0, "")), "")) {
            proxy.reconfigure(settings);
            Sql.value(proxy.port(), "select flood(1)");
            await().untilAsserted(() -> assertThat(proxy.admin()
                            .get("/metrics")
                            .lines()
                            .filter(line -> line.matches(
                                    "pghush_(notices|site|upstream|sessions_active|sessions_closed|rule|cancel).*")))
                    .anyMatch(line -> line.startsWith("pghush_upstream_connect_seconds_count"))
                    .allMatch(line -> line.contains("route=\"a\"") == !settings.isEmpty()));
        }
    }

    @Test
    void suggestAddsItsRuleToTheListThatTheFloodingRouteUses() throws Exception {
        Hush proxy = proxy(routes(route("a", 0, "rules = []") + route("b", 1, "") + route("c", 2, "rules = []")));
        Sql.value(proxy.port("a"), "select flood(500)");
        Sql.value(proxy.port("b"), "select flood(500)");
        assertThat(pghush(
                                "suggest",
                                "--admin",
                                proxy.admin().address(),
                                "--config",
                                proxy.file().toString(),
                                "--write")
                        .status())
                .isZero();
        proxy.program().reload();
        assertThat(inForce(proxy).routes())
                .extracting(route -> route.rules().stream()
                                .filter(rule -> rule.name().startsWith("hush-"))
                                .count() + " of " + route.ruleCount())
                .containsExactly("1 of 1", "1 of 5", "0 of 0");
    }

    @Test
    @Tag("process")
    void twentyRoutesTakeAtMostTenMebibytesMoreThanOne() throws Exception {
        long one = memoryWith(1);
        long twenty = memoryWith(20);
        System.out.printf(
                "RssAnon with one route %.1f MiB, and with twenty %.1f MiB%n", one / 1048576.0, twenty / 1048576.0);
        assertThat(twenty - one).isLessThanOrEqualTo(10 << 20);
    }

    /** The same work either way. Without the optimising compiler, whose work space comes and goes, the figure is steady. */
    private long memoryWith(int routes) throws Exception {
        String list = IntStream.range(0, routes)
                .mapToObj(i -> "{ name = r" + i + " }\n")
                .collect(joining());
        try (ProxyProcess proxy = new ProxyProcess(
                ProxyProcess.launcher(Machine.checkout()),
                POSTGRES.port(),
                listenerTls(SERVER) + "upstream.tls.mode = require" + routes(list),
                "-XX:TieredStopAtLevel=1")) {
            List<InForce.Route> all = proxy.admin()
                    .get("/api/overview", Fleet.Overview.class)
                    .replicas()
                    .get(0)
                    .inForce()
                    .routes();
            assertThat(all).hasSize(routes);
            for (int i = 0; i < 20; i++) {
                Sql.value(
                        Integer.parseInt(all.get(i % routes).listen().replaceAll(".*:", "")),
                        "select flood(2000)",
                        "sslmode=require");
            }
            assertThat(proxy.admin().metric("pghush_notices_received_total")).isEqualTo(40_000);
            return proxy.process().anonymousBytes();
        }
    }

    private void assertCancelled(Wire session, Postgres server, int through) throws Exception {
        session.send(Frame.query(SLEEP));
        await().until(() -> server.sql("select count(*) from pg_stat_activity where wait_event = 'PgSleep'")
                .equals("1"));
        try (Wire canceller = Wire.connect(through)) {
            assertThat(canceller.send(session.cancelRequest()).bytes(1)).isEmpty();
        }
        assertThat(error(session.answer())).startsWith("57014");
    }

    private static String routes(String entries) {
        return "\nroutes = [" + entries + "]\n";
    }

    private static String route(String name, int shard, String more) {
        return "{ name = %s, upstream.address = %d\n%s }\n"
                .formatted(name, SHARDS.get(shard).port(), more);
    }

    private static String ports(int... shards) {
        return IntStream.of(shards)
                .mapToObj(shard -> String.valueOf(SHARDS.get(shard).port()))
                .collect(joining(" "));
    }
}
