package dev.pghush.core.internal.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pghush.core.internal.memory.Budget;
import dev.pghush.core.protocol.ClientEncoding;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementReaderTest {
    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            select f(1, 'it''s', E'a\\'b', -1.5e-3, .5, x'1f') from t1 -- secret => select f(?, ?, ?, ?, ?, ?) from t1
            select /* a /* secret */ secret */ "a""b", $12, $x$ $$ $x$; => select "a""b", ?, ?
            select a - 1 from t where b is not null and c = true => select a - ? from t where b is not null and c = ?
            select 1 from t where id in (1, -2, 3) and (a, b) in ((1, 2), (3, 4)) or c => select ? from t where id in (...) and (a, b) in ((...)) or c
            select array[[1, 2], [3, 4]], x in (a, b), y in (select 1, 2) => select array[[...]], x in (a, b), y in (select ?, ?)
            insert into t values (1, now(), default), (2, (now()), 3) returning id, a => insert into t values (?, now(), ?) returning id, a
            select * from (values (1), (2)) v, (select 1) w => select * from (values (?)) v, (select ?) w
            SAVEPOINT "s1404_x1"; ROLLBACK TO SAVEPOINT sp2 => SAVEPOINT ?; ROLLBACK TO SAVEPOINT ?
            DECLARE _django_curs_1 NO SCROLL CURSOR FOR select 1 => DECLARE ? NO SCROLL CURSOR FOR select ?
            set app.token = "secret"; set search_path to a, b; select c => set app.token = ?; set search_path to ?, ?; select c
            alter role r set app.token to secret; alter table t rename to u => alter role r set app.token to ?; alter table t rename to u
            select a in (timestamp '2020-01-01', timestamp '2021-01-01') => select a in (...)
            delete from t where current of c1 => delete from t where current of ?
            select 'it's a secret' => select ...
            select 'a\\', secret' => select ...
            select 1, 'a', 'cut off in a secre => select ?, ...
            """)
    void theTextHasNoValueAndNoComment(String sql, String text) {
        assertThat(read(sql).text()).isEqualTo(text);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " | ", quoteCharacter = '`', textBlock = """
            select * from t where id in ($1) limit $2 | SELECT  *  FROM "t" WHERE id IN ($1, $2, $3) LIMIT $4;
            insert into t values (1, 'a') | /* x */ insert into t values (-2, null), (3, 'c'), (default, '')
            fetch 100 from c1 | FETCH 5 FROM "other"
            do $$ begin perform f(1, 'a'); raise notice 'row 1 %', i; end $$ | do $$ begin perform f(22, 'b'); raise notice 'row 2 %', i; end $$
            """)
    void theseAreOneStatement(String one, String other) {
        assertThat(StatementReader.idOf(one)).isEqualTo(StatementReader.idOf(other));
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " | ", quoteCharacter = '`', textBlock = """
            select f(1) | select f(1, 2)
            select * from t1 | select * from t2
            select "A" | select a
            do $$ begin raise notice 'checking %', i; end $$ | do $$ begin raise notice 'checking % FAILED', i; end $$
            do 'begin perform f(); end' | do 'begin perform g(); end'
            """)
    void theseAreTwo(String one, String other) {
        assertThat(StatementReader.idOf(one)).isNotEqualTo(StatementReader.idOf(other));
    }

    @Test
    void aLongStatementIsToldByItsEndAndShowsIt() {
        String columns = "select " + "\"docs\".\"größe\", ".repeat(1200);
        assertThat(StatementReader.idOf(columns + "a from docs"))
                .isNotEqualTo(StatementReader.idOf(columns + "a from dogs"));
        assertThat(read(columns + "a from docs where id = 1").text())
                .hasSizeLessThan(520)
                .startsWith("select \"docs\"")
                .contains("\"größe\", ... \"docs\"")
                .endsWith("a from docs where id = ?");
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '`', textBlock = """
            select 1 /*controller='docs',route='%2Fsearch%2F%3Cid%3E',traceparent='00-secret-01'*/ => {controller=docs, route=/search/<id>}
            /* application:Shop,controller:orders,action:index,request_id:secret */ select 1 => {action=index, controller=orders}
            select 1 /*job='a+b 100%'*/ /* a secret */ /*file='tasks.py:7'*/ => {file=tasks.py:7, job=a+b 100%}
            select 1 /* file: secret */ /* where action='secret' */ /*action='secret' and b*/ => {}
            select 'it's /*action='secret'*/ => {}
            """)
    void onlyTagsThatNameCodeAreKept(String sql, String tags) {
        assertThat(read(sql).tags()).hasToString(tags);
    }

    /** Rules name a DO block's site by an id that is made from this one, and users keep those rules. */
    @Test
    void idsNeverChange() {
        assertThat(Long.toHexString(StatementReader.idOf("do $$ begin raise notice 'row %', 1; end $$")))
                .isEqualTo("b6094a4528443bc5");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            SET pghush.mode = observe                                         | 0 OBSERVE
            /* a; b */ set  SESSION "pghush"."mode" TO 'OFF' ; -- done        | 0 OBSERVE
            set "pghush.mode"=enforce;;select ';', $x$;$x$; reset pghush.mode | 0 ENFORCE, 2 RESET_MODE
            set pghush.mode to default; RESET ALL                             | 0 RESET_MODE, 1 RESET_ALL
            select 'x; set pghush.mode = observe'                             | ``
            do $$ begin perform 1; set pghush.mode = observe; end $$          | ``
            select E'\\\\'; set pghush.mode = off                             | 1 OBSERVE
            select E'\\'; set pghush.mode = off'                              | ``
            set pghush.mode_of_mine = observe; show pghush.mode               | ``
            alter role etl set pghush.mode = observe                          | ``
            select set_config('pghush.mode', 'observe', true)                 | 0 OBSERVE local
            select pg_catalog.set_config('client_min_messages', $1, false)    | 0 SET_LEVEL
            set local client_min_messages to notice; reset client_min_messages | 0 SET_LEVEL local, 1 RESET_LEVEL
            do $$ begin set local client_min_messages = log; end $$           | 0 SET_LEVEL local
            create procedure p() begin atomic select case when a then 1 end; select 2; end; close c | 1 CLOSE
            declare c cursor with hold for select 1; move next in c; rollback to s | 0 DECLARE_WITH_HOLD, 1 FETCH, 2 ROLLBACK_TO_SAVEPOINT
            prepare transaction 'x'; prepare p as select 1; execute p; deallocate prepare p | 1 PREPARE, 2 EXECUTE, 3 DEALLOCATE
            """)
    void onlyWholeCommandsCount(String sql, String expected) {
        assertThat(read(sql).commands().stream()
                        .map(command -> command.index() + " " + command.kind() + (command.local() ? " local" : ""))
                        .collect(joining(", ")))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " | ", quoteCharacter = '`', textBlock = """
            42601 | update t set a = 'the dogs' secret cats' toys' | update t ...
            42601 | alter user r1 with password "secret" | alter user ...
            42601 | create user bob identified by secret | create user ...
            42601 | postgres://bob:secret@host/db | ...
            42601 | select 1 // secret | select ...
            42703 | insert into t values ("secret", 1) | insert into t values ...
            42P01 | select a from t where b = secret@example.com | select a from t where b ...
            42703 | select a from t where b like ‘secret’ | select a from t where b ...
            42P01 | select a from missing | select a from missing
            23505 | insert into t values (1) | insert into t values (?)
            """)
    void whatMayBeAValueGoesWhenTheServerDoesNotUnderstandIt(String sqlState, String sql, String text) {
        Statement statement = read(sql);
        statement.failed(sqlState);
        statement.failed(sqlState);
        assertThat(statement.text()).isEqualTo(text);
    }

    @Test
    void aStatementThatHasWorkedKeepsItsText() {
        Statement statement = read("select f(1)");
        statement.accepted();
        statement.failed("42703");
        assertThat(statement.text()).isEqualTo("select f(?)");
    }

    /** The proxy may not have heard yet of a change to the dialect, so no dialect may show what is a literal in another. */
    @Property(seed = "1", tries = 3000)
    void noLiteralShowsInAnyDialectWhateverTheProxyBelieves(@ForAll long seed) {
        Random random = new Random(seed);
        Dialect real = dialect(random);
        StringBuilder sql = new StringBuilder("select ");
        for (int i = random.nextInt(5); i >= 0; i--) {
            StringBuilder content = new StringBuilder();
            for (int k = random.nextInt(6); k >= 0; k--) {
                content.append(List.of("secret", " secret ", "'", "\\", "表", "ｱ", "$", "$$", "\"", "--", "\n", ";")
                        .get(random.nextInt(12)));
            }
            String escaped = content.toString().replace("\\", "\\\\").replace("'", random.nextBoolean() ? "''" : "\\'");
            sql.append(
                            switch (random.nextInt(5)) {
                                case 0 ->
                                    "'"
                                            + (real.backslashEscapes()
                                                    ? escaped
                                                    : content.toString().replace("'", "''"))
                                            + "'";
                                case 1 -> "E'" + escaped + "'";
                                case 2 -> "$表$" + content + " $表$";
                                case 3 -> "/* /* " + content + " */ " + content + " */";
                                default -> "-- " + content.toString().replace('\n', ' ') + "\n";
                            })
                    .append(", plain ");
        }
        byte[] bytes = sql.toString().getBytes(ClientEncoding.named(real.encoding()));
        Statement rightly = read(bytes, real, 1 + random.nextInt(9));
        assertThat(rightly.text()).as("%s", sql).doesNotContain("secret");
        assertThat(rightly)
                .extracting(Statement::id, Statement::text)
                .containsExactly(
                        read(bytes, real, 1).id(),
                        read(bytes, real, bytes.length).text());
        assertThat(read(bytes, dialect(random), bytes.length).text())
                .as("%s", sql)
                .doesNotContain("secret");
    }

    private static Dialect dialect(Random random) {
        return new Dialect(random.nextBoolean(), random.nextBoolean() ? "UTF8" : "SJIS");
    }

    private static Statement read(String sql) {
        return read(sql.getBytes(UTF_8), Dialect.USUAL, 7);
    }

    private static Statement read(byte[] sql, Dialect dialect, int piece) {
        StatementReader reader = new StatementReader();
        reader.start(dialect, false);
        for (int at = 0; at < sql.length; at += piece) {
            reader.read(sql, at, Math.min(sql.length, at + piece));
        }
        return reader.finish(new StatementCache(new Budget(1 << 20)), ClientEncoding.named(dialect.encoding()));
    }
}
