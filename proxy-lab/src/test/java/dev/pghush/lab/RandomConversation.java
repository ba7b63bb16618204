package dev.pghush.lab;

import dev.pghush.lab.wire.Frame;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * What a careless client might send. Each statement has a mark of its own, such as {@code mark17}, which stands in its SQL
 * and which the server repeats in the statement's descriptions, rows, notices and errors.
 */
final class RandomConversation {
    /** The functions say what {@code pghush.mode} the server has. The immutable one runs at the Bind. */
    static final String SCHEMA = """
            create schema if not exists talk;
            set search_path = talk;
            create or replace function say(mark text) returns text language plpgsql as $$
            begin raise notice '% mode=%', mark, coalesce(current_setting('pghush.mode', true), ''); return mark; end $$;
            create or replace function plan(mark text) returns text immutable language plpgsql as $$ begin return say(mark); end $$;
            create or replace function boom(mark text) returns text language plpgsql as $$ begin raise exception '%', mark; end $$;
            create or replace function fire() returns trigger language plpgsql as $$
            begin
              if tg_argv[0] = 'say' then perform say(tg_table_name); else perform boom(tg_argv[0]); end if;
              return new;
            end $$;
            drop table if exists mark1, mark2, late;
            create unlogged table mark1 (n int);
            create trigger t before insert on mark1 for each row execute function fire('say');
            create unlogged table mark2 (n int);
            create trigger t before insert on mark2 for each statement execute function fire('mark2');
            create unlogged table late (n int);
            create constraint trigger t after insert on late initially deferred for each row execute function fire('at commit');
            """;

    private static final Frame SYNC = new Frame('S', "");

    private final Random random;
    private int marks = 2;

    RandomConversation(long seed) {
        random = new Random(seed);
    }

    /** So many steps, each of one message or of a usual run of them. */
    List<Frame> steps(int count) {
        List<Frame> frames = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            frames.addAll(step());
        }
        return frames;
    }

    private List<Frame> step() {
        String name = pick("", "", "a", "b");
        String portal = pick("", "", "p", "q");
        return switch (random.nextInt(18)) {
            case 0, 1 -> List.of(Frame.query(sql()));
            case 2 -> List.of(Frame.query(select() + "; " + setting() + "; " + select()));
            // A savepoint within an implicit transaction can end the server's session, so it comes behind a Sync.
            case 3, 4 ->
                List.of(
                        SYNC,
                        Frame.query(pick("begin", "begin", "commit", "rollback", "savepoint s", "rollback to s")));
            case 5, 6 ->
                List.of(parse(name, sql()), bind(portal, name), new Frame('D', "P" + portal + "\0"), execute(portal));
            case 7 -> List.of(parse(name, sql()), new Frame('D', "S" + name + "\0"), SYNC);
            case 8 -> List.of(bind(portal, name), execute(portal));
            case 9 -> List.of(bind(portal, name), execute(portal), execute(portal));
            // PostgreSQL 15 can crash when it is to execute the unnamed portal that a failed Query has left.
            case 10 -> List.of(execute(pick("p", "q")));
            case 11 -> List.of(new Frame('C', pick("S" + name, "P" + portal) + "\0"));
            case 12 -> List.of(new Frame(random.nextBoolean() ? 'H' : 'c', ""));
            case 13 -> copy();
            case 14 -> List.of(new Frame('F', Frame.int32(2026) + "\0\0\0\0\0\0"));
            default -> List.of(SYNC);
        };
    }

    /** One of the tables fails before it reads any data. The statement is never one that a later step can run again. */
    private List<Frame> copy() {
        String sql = "copy mark" + pick("1", "1", "2") + " from stdin";
        List<Frame> frames = new ArrayList<>(
                random.nextBoolean()
                        ? List.of(Frame.query(sql))
                        : List.of(parse("", sql), bind("", ""), execute(""), SYNC));
        frames.add(new Frame('d', pick("1\n2\n", "1\n2\n", "1\nnot a number\n")));
        frames.add(random.nextInt(4) == 0 ? new Frame('f', "given up\0") : new Frame('c', ""));
        frames.addAll(List.of(SYNC, Frame.query("")));
        return frames;
    }

    private String sql() {
        String name = pick("a", "b");
        String cursor = pick("p", "\"q\"");
        return switch (random.nextInt(20)) {
            case 0 -> "prepare " + name + " as " + select();
            case 1 -> "execute " + name;
            case 2 -> "declare " + cursor + " cursor for " + select();
            case 3 ->
                "declare " + cursor
                        + " cursor with hold for select 'mark%d' as mark%<d from generate_series(1, 9)"
                                .formatted(++marks);
            case 4, 5 -> "fetch 1 from " + cursor;
            case 6 -> pick("deallocate " + name, "deallocate all", "discard all", "close " + cursor, "close all");
            case 7 -> pick("begin", "commit", "");
            case 8, 9 -> setting();
            case 10 ->
                pick("insert into late values (1)", "select boom('mark%d') as mark%<d", "select mark%d")
                        .formatted(++marks);
            // The server tells at the Parse that it has shortened the name.
            case 11 -> ("select 1 as mark%d_" + "x".repeat(70)).formatted(++marks);
            default -> select();
        };
    }

    private String select() {
        return pick("select say('mark%d') as mark%<d from generate_series(1, 3)", "select plan('mark%d') as mark%<d")
                .formatted(++marks);
    }

    private String setting() {
        return pick(
                "set pghush.mode = observe",
                "set local pghush.mode = observe",
                "set pghush.mode = enforce",
                "reset all");
    }

    private static Frame parse(String name, String sql) {
        return new Frame('P', name + "\0" + sql + "\0\0\0");
    }

    private static Frame bind(String portal, String name) {
        return new Frame('B', portal + "\0" + name + "\0\0\0\0\0\0\0");
    }

    private Frame execute(String portal) {
        return new Frame('E', portal + "\0" + Frame.int32(random.nextInt(2)));
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
