package dev.pghush.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.lab.wire.Frame;
import dev.pghush.lab.wire.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Extensions and a migration, directly and under the default rules. They lose nothing but their loops. */
@Tag("system")
class RealWorkIT extends Rig {
    private static int databases;

    @Test
    void pgPartmansMaintenanceLosesOnlyItsDebuggingLoops() throws Exception {
        String setUp = """
                create schema partman; create extension pg_partman schema partman;
                create table events (id bigint not null) partition by range (id);
                select partman.create_parent('public.events', 'id', 'native', '10', p_premake := 300)""";
        losesNothing(
                setUp,
                "insert into events values (2990)",
                "select partman.run_maintenance()",
                "call partman.run_maintenance_proc()");
        Heard heard = compare(
                setUp,
                "insert into events values (2990)",
                "set client_min_messages = debug1",
                "select partman.run_maintenance()");
        heard.losesOnlyLoops();
    }

    @Test
    void aPgTapSuiteLosesNothing() throws Exception {
        Stream<String> tests = IntStream.range(0, 400)
                .mapToObj(i -> "select lives_ok($$ drop table if exists t%d; select flood(1) $$)".formatted(i));
        losesNothing(Stream.of(
                        Stream.of("create extension pgtap; begin; select plan(401)"),
                        tests,
                        Stream.of("select is(1, 2)", "select * from finish()", "rollback"))
                .flatMap(each -> each)
                .toArray(String[]::new));
    }

    @Test
    void postgisLosesItsNoticeForEachRowAndNotTheReportBehindThem() throws Exception {
        String invalid = "st_isvalid(format('POLYGON((0 0,%1$s %1$s,0 %1$s,%1$s 0,0 0))', i)::geometry)";
        losesNothing("create extension postgis", "select " + invalid + " from generate_series(1, 300) i");
        Heard heard = compare(
                "create extension postgis",
                "do $$ declare bad int; begin select count(*) into bad from generate_series(1, 3000) i where not "
                        + invalid + ";\nraise notice '% shapes are invalid', bad; end $$");
        heard.losesOnlyLoops();
        assertThat(heard.proxied).hasSizeLessThan(1500).contains("3000 shapes are invalid");
    }

    @Test
    void orafcesOutputIsTheServersNoticeAndOnlyItsLoopIsCut() throws Exception {
        String setUp = "create extension orafce; select dbms_output.serveroutput(true)";
        losesNothing(Stream.concat(
                        Stream.of(setUp),
                        IntStream.range(0, 700).mapToObj(i -> "select dbms_output.put_line('line " + i + "')"))
                .toArray(String[]::new));
        Heard heard = compare(setUp, """
                do $$ begin
                  for i in 1..3000 loop perform dbms_output.put_line('row ' || i); end loop;
                  perform dbms_output.put_line('Total: 3000');
                end $$""");
        assertThat(heard.proxied).hasSizeLessThan(1500).contains("Total: 3000");
        assertThat(heard.proxy.admin().metric("pghush_notices_suppressed_total", "server-flood", "severity=\"notice\""))
                .isPositive();
        assertThat(pghush(
                                "suggest",
                                "--admin",
                                "127.0.0.1:" + heard.proxy.admin().port())
                        .out())
                .contains("name = \"hush-");
    }

    @Test
    void autoExplainLosesNoPlanOfAStatement() throws Exception {
        losesNothing(Stream.concat(
                        Stream.of(
                                "load 'auto_explain'; set auto_explain.log_min_duration = 0; set auto_explain.log_level = notice;"
                                        + "set auto_explain.log_nested_statements = on"),
                        IntStream.range(0, 800).mapToObj(i -> "do $$ begin perform " + i + "; perform 2; end $$"))
                .toArray(String[]::new));
    }

    @Test
    void aMigrationOf2000StatementsLosesNothing() throws Exception {
        losesNothing(IntStream.range(0, 2000)
                .mapToObj(i -> List.of(
                                "create table if not exists t (id int)",
                                "alter table t add column if not exists id int",
                                "drop index if exists i%d",
                                "do $$ begin raise notice 'applied step %d'; end $$",
                                "commit")
                        .get(i % 5)
                        .replace("%d", String.valueOf(i)))
                .toArray(String[]::new));
    }

    /** The notices of one piece of work on each route, without times, and where each came from. */
    private record Heard(
            List<String> direct,
            List<String> directSites,
            List<String> proxied,
            List<String> proxiedSites,
            Hush proxy) {
        /** Whatever a site says no more than 200 times arrives, and something was cut. */
        void losesOnlyLoops() {
            assertThat(proxied).hasSizeLessThan(direct.size());
            for (String site : directSites.stream().distinct().toList()) {
                long sent = directSites.stream().filter(site::equals).count();
                assertThat(proxiedSites.stream().filter(site::equals).count())
                        .as(site)
                        .isBetween(Math.min(200, sent), sent);
            }
        }
    }

    private void losesNothing(String... statements) throws Exception {
        Heard heard = compare(statements);
        assertThat(heard.proxied).isEqualTo(heard.direct);
    }

    private Heard compare(String... statements) throws Exception {
        Hush proxy = proxy("");
        List<Frame> direct = run(POSTGRES.port(), statements);
        List<Frame> proxied = run(proxy.port(), statements);
        return new Heard(texts(direct), sites(direct), texts(proxied), sites(proxied), proxy);
    }

    private List<Frame> run(int port, String... statements) throws Exception {
        String database = "work" + databases++;
        POSTGRES.sql("create database " + database);
        Wire client = login(port, "database", database);
        client.query(
                "create function flood(n int) returns void language plpgsql as $$ begin raise notice 'once'; end $$");
        List<Frame> frames = new ArrayList<>();
        for (String statement : statements) {
            List<Frame> answer = client.query(statement);
            assertThat(error(answer)).as(statement).isEqualTo("no error");
            frames.addAll(answer);
        }
        return frames;
    }

    private static List<String> texts(List<Frame> frames) {
        return notices(frames).stream()
                .map(text -> text.replaceFirst("duration: [0-9.]+", "").strip())
                .toList();
    }

    private static List<String> sites(List<Frame> frames) {
        return frames.stream()
                .filter(frame -> frame.type() == 'N')
                .map(frame -> frame.field('F') + frame.field('L') + " "
                        + frame.field('W')
                                .lines()
                                .filter(line -> line.startsWith("PL/pgSQL function"))
                                .toList())
                .toList();
    }
}
