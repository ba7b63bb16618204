package dev.pghush.server.cli;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.jr.ob.JSON;
import dev.pghush.server.log.Printable;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** A JSON object from the admin API. Its texts come out safe for a terminal. */
record Json(Map<?, ?> members) {
    static Json parse(String text) throws IOException {
        return new Json(JSON.std.mapFrom(text));
    }

    String text(String name) {
        return Printable.of(raw(name));
    }

    /** A text as it is, which is not safe to print. */
    String raw(String name) {
        return String.valueOf(members.get(name));
    }

    long whole(String name) {
        return ((Number) requireNonNull(members.get(name))).longValue();
    }

    double real(String name) {
        return ((Number) requireNonNull(members.get(name))).doubleValue();
    }

    List<Json> objects(String name) {
        return ((List<?>) requireNonNull(members.get(name)))
                .stream().map(item -> new Json((Map<?, ?>) item)).toList();
    }

    /** The function and line of a tail's line. */
    String place() {
        return text("function").isEmpty() ? "-" : text("function") + (whole("line") > 0 ? ":" + whole("line") : "");
    }

    /** Its user, database and application. */
    String session() {
        return text("user") + "@" + text("database")
                + (text("application").isEmpty() ? "" : " (" + text("application") + ")");
    }
}
