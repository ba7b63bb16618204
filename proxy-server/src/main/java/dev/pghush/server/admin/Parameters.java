package dev.pghush.server.admin;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.pghush.rules.syntax.Words;
import dev.pghush.server.report.Search;
import dev.pghush.server.report.Snapshot.Part;
import dev.pghush.server.report.SnapshotRequest;
import dev.pghush.server.report.StatementSearch;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads the parameters of a request. */
record Parameters(QueryStringDecoder uri) {

    private static final int MAX_ROWS = 1_000_000;

    /** A parameter has a value that it cannot have. */
    static final class Bad extends RuntimeException {
        private static final long serialVersionUID = 1;

        Bad(String sentence) {
            super(sentence);
        }
    }

    Optional<String> text(String name) {
        return all(name).stream().findFirst();
    }

    boolean withPeers() {
        return !text("peers").equals(Optional.of("false"));
    }

    int limit(int usual) {
        return count("limit", usual, 1, Search.MAX_LIMIT);
    }

    int rows() {
        return count("rows", MAX_ROWS, 1, MAX_ROWS);
    }

    /** The ids of the sites that are asked for. */
    Set<String> sites() {
        if (all("site").size() > AdminServer.MAX_SOCKETS
                || !all("site").stream().allMatch(id -> id.matches("[0-9a-f]{16}"))) {
            throw new Bad("site is a site_id: 16 hexadecimal digits.");
        }
        return Set.copyOf(all("site"));
    }

    /** The id of the one site that is asked for. */
    Optional<String> site() {
        if (sites().size() > 1) {
            throw new Bad("Give only one site.");
        }
        return text("site");
    }

    /** A part that only a later release knows is left out. */
    SnapshotRequest request() {
        Optional<List<String>> asked = text("parts").map(names -> List.of(names.split(",", -1)));
        return new SnapshotRequest(
                Stream.of(Part.values())
                        .filter(part -> asked.isEmpty() || asked.get().contains(Words.of(part)))
                        .collect(toSet()),
                sites());
    }

    Search search() {
        Search.Sort sort = choice("sort", Search.Sort.BYTES);
        return new Search(
                text("q").orElse(""),
                filters(Search.Filter.class),
                choice("only", Search.Only.ALL),
                sort,
                choice("order", sort == Search.Sort.SITE ? Search.Order.ASC : Search.Order.DESC),
                count("offset", 0, 0, MAX_ROWS),
                limit(100));
    }

    StatementSearch statementSearch() {
        return new StatementSearch(
                text("q").orElse(""),
                filters(StatementSearch.Filter.class),
                choice("sort", StatementSearch.Sort.BYTES),
                choice("order", Search.Order.DESC),
                count("offset", 0, 0, MAX_ROWS),
                limit(100));
    }

    <E extends Enum<E>> Map<E, String> filters(Class<E> names) {
        Map<E, String> filters = new EnumMap<>(names);
        for (E filter : names.getEnumConstants()) {
            text(Words.of(filter)).ifPresent(value -> filters.put(filter, value));
        }
        return filters;
    }

    private List<String> all(String name) {
        return uri.parameters().getOrDefault(name, List.of());
    }

    private int count(String name, int usual, int least, int most) {
        String text = text(name).orElse(String.valueOf(usual));
        if (!text.matches("0|[1-9][0-9]{0,8}") || Integer.parseInt(text) < least || Integer.parseInt(text) > most) {
            throw new Bad(name + " is a whole number from " + least + " to " + most + ".");
        }
        return Integer.parseInt(text);
    }

    private <E extends Enum<E>> E choice(String name, E usual) {
        List<E> choices = List.of(usual.getDeclaringClass().getEnumConstants());
        String text = text(name).orElse(Words.of(usual));
        return choices.stream()
                .filter(each -> Words.of(each).equals(text))
                .findFirst()
                .orElseThrow(() -> new Bad(
                        name + " is one of " + choices.stream().map(Words::of).collect(joining(", ")) + "."));
    }
}
