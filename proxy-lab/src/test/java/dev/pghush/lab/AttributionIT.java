package dev.pghush.lab;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pghush.lab.os.Child;
import dev.pghush.lab.os.Machine;
import dev.pghush.lab.proxy.ProxyProcess;
import dev.pghush.lab.wire.Wire;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AttributionIT extends Rig {
    /** Markup, a terminal's escape, quotes, a line break and a substitution, as a PostgreSQL literal. */
    static final String HOSTILE = "E'<img src=x onerror=document.title=location>\\x1b[2J \\\\ ${HOME} (*)\\n}] \"'";

    @Test
    @Tag("any-server")
    void threeNoisyFunctionsComeRightBehindALineWith200000DifferentTexts() throws Exception {
        POSTGRES.sql("""
                create function noisy_a(i int) returns void language plpgsql as $$ begin raise notice 'order % at %', gen_random_uuid(), clock_timestamp(); end $$;
                create function noisy_b(i int) returns void language plpgsql as $$ begin
                  raise notice 'user "%" paid %', md5(i::text), i / 7.0; end $$;
                create function noisy_c(i int) returns void language plpgsql as $$ begin

                  raise warning 'step %', i; end $$""");
        String sql = """
                do $$ begin for i in 1..200000 loop
                  raise notice 'event %', translate(i::text, '0123456789', 'klmnopqrst');
                  if i % 20 = 0 then perform noisy_a(i); end if;
                  if i % 50 = 0 then perform noisy_b(i); end if;
                  if i % 100 = 0 then perform noisy_c(i); end if;
                end loop; end $$""";
        Map<String, Long> measured = login(POSTGRES.port()).query(sql).stream()
                .filter(frame -> frame.body().contains("function noisy"))
                .collect(Collectors.groupingBy(
                        frame -> frame.field('W').substring(18, 25),
                        Collectors.summingLong(frame -> frame.wire().length())));
        Hush proxy = proxy("");
        login(proxy.port()).query(sql);
        List<Map<String, Object>> top = offenders(proxy).subList(1, 4);
        assertThat(top)
                .map(each -> each.get("function") + ":" + each.get("line") + " " + each.get("template"))
                .containsExactly(
                        "noisy_a:1 order <uuid> at <time>", "noisy_b:2 user \"<text>\" paid <n>", "noisy_c:3 step <n>");
        top.forEach(each -> assertThat(((Number) each.get("bytes")).longValue())
                .isCloseTo(measured.get((String) each.get("function")), withinPercentage(1)));
    }

    @Test
    void aLoggingHelpersCallerIsBlamedAndItsStatementHasNoLiterals() throws Exception {
        Hush proxy = proxy("attribution.skip-functions = \"fl*\"");
        login(proxy.port(), "application_name", "job").query("select flood_then_fail(3) where 'hunter2' <> ''");
        assertThat(offenders(proxy))
                .singleElement()
                .satisfies(offender -> assertThat(offender)
                        .containsEntry("function", "flood")
                        .containsEntry("caller", "flood_then_fail")
                        .containsEntry("application", "job")
                        .containsEntry("statement", "select flood_then_fail(?) where ? <> ?"));

        proxy = proxy("attribution.skip-functions = flood");
        login(proxy.port()).query("select flood_then_fail(3)");
        assertThat(offenders(proxy).get(0))
                .containsEntry("function", "flood_then_fail")
                .containsEntry("line", 3)
                .containsEntry("notices", 3);
    }

    @Test
    void whatSuggestPrintsPassesCheckAndSuppressesWhatItSaid() throws Exception {
        String sql = "select flood(150), say('warning', " + HOSTILE
                + ", 170); do $$ begin perform say('info', 'helped', 120); end $$";
        Hush observer = proxy("mode = observe, attribution.skip-functions = say");
        login(observer.port()).query(sql);
        String suggested = pghush(
                        "suggest", "--admin", "127.0.0.1:" + observer.admin().port())
                .out();
        assertThat(suggested)
                .contains("flood:4 sent 150 notices", "sent 170 notices", "sent 120 notices")
                .doesNotContain("\033");
        Printed check = pghush(
                "check", "--config", scratch.write("suggested.conf", suggested).toString());
        assertThat(check.err()).isEmpty();
        assertThat(check.status()).isZero();

        Hush enforcer = proxy("}\n" + suggested + "\npghush { attribution.skip-functions = say");
        Wire client = login(enforcer.port());
        client.query(sql);
        // The first of the warnings passes.
        assertThat(enforcer.admin().metric("pghush_notices_suppressed_total", "rule=\"hush-"))
                .isEqualTo(150 + 169 + 120);
        assertThat(notices(client.query("do $$ begin perform say('warning', 'something else'); end $$")))
                .containsExactly("something else");
    }

    @Test
    @Tag("any-server")
    void aNoticesTextStaysTextInTopAndTailAndStaysOutOfTheMetrics() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        String admin = "127.0.0.1:" + proxy.admin().port();
        assertThat(pghush("top", "--admin", admin).out()).startsWith("No notices yet");
        assertThat(pghush("tail", "--admin", admin, "--rule", "al").err()).contains("did you mean \"all\"");
        Child tail = own(new Child(
                ProxyProcess.launcher(Machine.checkout()).toString(), "tail", "--admin", admin, "--rule", "all"));
        tail.awaitOutput("Waiting");
        login(proxy.port()).query("select say('notice', " + HOSTILE + ")");
        tail.awaitOutput("\\[all] postgres@postgres say:7 NOTICE: <img");
        assertThat(List.of(
                        tail.output(),
                        pghush("top", "--admin", admin).out(),
                        pghush("top", "--json", "--admin", admin).out()))
                .allSatisfy(text -> assertThat(text)
                        .contains("<img src=x")
                        .containsIgnoringCase("\\u001b[")
                        .doesNotContain("\033"));
        assertThat(proxy.admin().get("/metrics")).doesNotContain("img");
    }

    @Test
    void aTailThatIsNotReadLosesLinesSaysHowManyAndHoldsNoSessionUp() throws Exception {
        Hush proxy = proxy(DROP_ALL);
        BufferedReader events = own(new BufferedReader(new InputStreamReader(
                URI.create(proxy.admin().url("/api/tail")).toURL().openStream(), UTF_8)));
        assertThat(value(login(proxy.port()).query("select flood(100000)"))).isEqualTo("100000");
        long lines = 0;
        long lost = 0;
        while (lines + lost < 100_000) {
            String event = events.readLine();
            lines += event.contains("\"message\"") ? 1 : 0;
            lost += event.startsWith("data: {\"lost\"") ? Long.parseLong(event.replaceAll("\\D", "")) : 0;
        }
        assertThat(lines + lost).isEqualTo(100_000);
        assertThat(List.of(lines, lost)).doesNotContain(0L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                       | /api/offenders       | Host: localhost:1           | 200
            ''                       | /api/tail            | Host: [::1]:1               | 200
            ''                       | /api/offenders       | Host: rebound.example       | 403
            ''                       | /%61pi/overview      | Host: 127.0.0.1.example     | 403
            address = "0.0.0.0:0"    | /api/tail            | Host: localhost             | 403
            address = "0.0.0.0:0"    | /metrics             | Host: anywhere              | 200
            address = "0.0.0.0:0", trust-loopback = true | /api/tail | Host: localhost   | 200
            address = "0.0.0.0:0", trust-loopback = true | /api/tail | Host: rebound.example | 403
            token-file = token, trust-loopback = true    | /api/tail | Host: localhost   | 200
            token-file = token, trust-loopback = true    | /api/tail | Host: rebound.example | 401
            token-file = token       | /api/offenders       | Host: localhost             | 401
            token-file = token       | /api/offenders       | Authorization: Bearer wrong | 401
            token-file = token       | /api/offenders       | Authorization: Bearer right | 200
            token-file = token       | /                    | Host: anywhere              | 200
            """)
    void usersDataIsShownOnlyOnLoopbackOrForTheToken(String admin, String path, String header, int status)
            throws Exception {
        scratch.write("token", "right\n");
        Wire client = connect(proxy("admin { " + admin + " }").admin().port())
                .send("GET " + path + " HTTP/1.1\r\n" + header + "\r\n\r\n");
        assertThat(client.bytes(12)).isEqualTo("HTTP/1.1 " + status);
    }
}
