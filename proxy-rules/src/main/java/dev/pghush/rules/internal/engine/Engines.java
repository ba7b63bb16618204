package dev.pghush.rules.internal.engine;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.memory.HeapShares;
import dev.pghush.rules.Rule;
import dev.pghush.rules.RuleSet;
import dev.pghush.rules.Watcher;
import dev.pghush.rules.internal.site.Sites;
import dev.pghush.rules.internal.table.KeyTable;
import dev.pghush.rules.match.Subject;
import dev.pghush.rules.text.Glob;
import dev.pghush.rules.text.TextPattern;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The engines of one process, one for each route. They divide one share of the heap, and have one walk on each thread. */
public final class Engines {
    /** How many keys each rule may keep state for, if the heap has room for them. */
    final int keys;

    @SuppressWarnings("ThreadLocalUsage") // It must not outlive the engines.
    final ThreadLocal<Walk> walks;

    final SuppressedLog log;
    private final List<LiveRules> inForce = new ArrayList<>();

    /** {@code helpers} are the logging functions whose callers count as the site of their notices. */
    public Engines(int keys, List<Glob> helpers) {
        this.keys = keys;
        walks = ThreadLocal.withInitial(() -> new Walk(new Subject(new Sites(helpers)::blamed)));
        log = new SuppressedLog(() -> walks.get().subject);
    }

    /** One more engine, which counts its rules' matches in some books. */
    public Engine start(RuleSet rules, Books books, List<Watcher> watchers) {
        return new Engine(this, rules, books, watchers);
    }

    /** The prefilter for a list of rules. Routes that inherit their rules have the very same list, and share it. */
    @SuppressWarnings("ReferenceEquality")
    synchronized Prefilter prefilter(List<Rule> rules) {
        return inForce.stream()
                .filter(other -> other.set.rules() == rules)
                .map(other -> other.prefilter)
                .findFirst()
                .orElseGet(() -> new Prefilter(rules));
    }

    /** Moves the memory of some rules to others. Either may be missing, for an engine that comes or goes. */
    synchronized void replace(@Nullable LiveRules older, @Nullable LiveRules newer) {
        inForce.remove(older);
        if (newer != null) {
            inForce.add(newer);
        }
        // Routes that inherit their rules have the very same patterns.
        Set<TextPattern> patterns =
                inForce.stream().flatMap(rules -> rules.patterns()).collect(toCollection(LinkedHashSet::new));
        Set<KeyTable> tables =
                inForce.stream().flatMap(rules -> rules.tables().stream()).collect(toSet());
        if (older != null) {
            older.patterns().filter(pattern -> !patterns.contains(pattern)).forEach(pattern -> pattern.keep(false));
            older.tables().stream().filter(table -> !tables.contains(table)).forEach(table -> table.resize(0));
        }
        // Each table gets an equal part of the share for keys, and the first patterns that fit theirs stay compiled.
        tables.forEach(table -> table.resize(HeapShares.fit(HeapShares.KEYS / tables.size(), table.keyBytes(), keys)));
        long room = HeapShares.PATTERNS;
        for (TextPattern pattern : patterns) {
            boolean fits = pattern.programBytes() <= room;
            pattern.keep(fits);
            room -= fits ? pattern.programBytes() : 0;
        }
    }
}
