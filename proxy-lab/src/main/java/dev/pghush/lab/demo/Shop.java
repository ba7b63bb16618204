package dev.pghush.lab.demo;

import dev.pghush.lab.postgres.Postgres;
import dev.pghush.lab.wire.Wire;
import java.io.IOException;
import java.sql.SQLException;

/** A small application with three costs that its author would not see, and the same application without them. */
public final class Shop {
    private static final String SCHEMA = """
            create table products as
              select id, 'Product ' || id as name, id % 90 + 9.99 as price,
                (select array_agg(sin(id * n)::real) from generate_series(1, 384) n) as embedding
              from generate_series(1, 200) id;
            create table jobs (id bigint, queue text, payload jsonb, priority int, attempts int, run_at timestamptz,
              locked_by text, locked_at timestamptz, last_error text, created_at timestamptz)""";

    private static final int PAGES = 100;
    private static final int POLLS = 2000;
    private static final int CHECKS = 100;

    private Shop() {}

    /** Makes its tables. */
    public static void install(Postgres postgres) throws SQLException {
        postgres.sql(SCHEMA);
    }

    /** Does a fixed amount of work through a port. {@code mended} follows the advice that pghush gives. */
    public static void run(int port, boolean mended) throws IOException {
        try (Wire web = Wire.login(port, "application_name", "shop-web");
                Wire worker = Wire.login(port, "application_name", "shop-worker")) {
            for (int page = 0; page < PAGES; page++) {
                web.query("select %s from products where id > %d order by id limit 10 /*route='%%2Fsearch'*/"
                        .formatted(mended ? "id, name, price" : "*", page));
            }
            if (mended) {
                worker.query("listen jobs");
            }
            for (int poll = 0; poll < (mended ? 1 : POLLS); poll++) {
                worker.query("select * from jobs where run_at <= now() limit 1 for update skip locked");
            }
        }
        for (int session = 0; session < (mended ? 1 : CHECKS); session++) {
            try (Wire api = Wire.login(port, "application_name", "shop-api")) {
                api.query("select oid, typname from pg_catalog.pg_type where typtype = 'b' and oid < 1200");
                for (int check = 0; check < (mended ? CHECKS : 1); check++) {
                    api.query("select price from products where id = " + (session + check + 1));
                }
            }
        }
    }
}
