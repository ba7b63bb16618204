package dev.pghush.server.doctor;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.pghush.core.count.Figures;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds the code that can raise a notice for each row or each turn of a loop. The user's own comes first. */
final class NoticeSources {
    private static final int MAX_LISTED = 25;

    /**
     * A function or a procedure.
     *
     * @param extension the extension that it belongs to, or empty for the user's own
     */
    record Routine(String signature, String schema, String name, String extension, FunctionBody body) {}

    /** An enabled row trigger on one of the user's tables. {@code function} is a signature. */
    record Trigger(String name, String table, String function) {}

    private final List<Routine> routines;

    // The routines that raise a notice, themselves or through others: their signatures, and the names that call them.
    private final Set<String> raising = new HashSet<>();
    private final Set<String> raisingNames = new HashSet<>();

    NoticeSources(List<Routine> routines) {
        this.routines = routines;
        int known;
        do {
            known = raising.size();
            routines.stream().filter(this::raises).forEach(routine -> {
                raising.add(routine.signature());
                raisingNames.add(FunctionBody.plain(routine.name()));
                raisingNames.add(FunctionBody.plain(routine.schema() + "." + routine.name()));
            });
        } while (raising.size() > known);
    }

    List<Diagnosis> diagnoses(List<Trigger> triggers) {
        List<Diagnosis> own = Stream.concat(
                        triggers.stream()
                                .filter(trigger -> raising.contains(trigger.function()))
                                .map(NoticeSources::forEachRow),
                        routines.stream()
                                .filter(routine -> routine.extension().isEmpty())
                                .flatMap(this::inLoops))
                .toList();
        List<Diagnosis> diagnoses = new ArrayList<>(own.subList(0, Math.min(own.size(), MAX_LISTED)));
        if (own.isEmpty()) {
            diagnoses.add(Diagnosis.ok("none of your own functions raises a notice in a loop or in a row trigger"));
        } else if (own.size() > MAX_LISTED) {
            diagnoses.add(
                    Diagnosis.warn("and so on, in " + Figures.counted(own.size() - MAX_LISTED, "more place"), ""));
        }
        routines.stream()
                .filter(routine -> !routine.extension().isEmpty()
                        && inLoops(routine).findAny().isPresent())
                .collect(groupingBy(Routine::extension, TreeMap::new, counting()))
                .forEach((extension, count) -> diagnoses.add(Diagnosis.note(
                        "the extension %s has %s that can raise notices in a loop"
                                .formatted(extension, Figures.counted(count, "function")),
                        "")));
        diagnoses.add(Diagnosis.note(
                "source code shows only what can happen; `pghush analyze` on the server's log shows what does, and its cost",
                ""));
        return diagnoses;
    }

    private boolean raises(Routine routine) {
        return !routine.body().raises().isEmpty()
                || routine.body().calls().stream().anyMatch(call -> raisingNames.contains(call.callee()));
    }

    private static Diagnosis forEachRow(Trigger trigger) {
        return Diagnosis.warn(
                "the trigger %s on %s can raise a notice for each row, through %s"
                        .formatted(trigger.name(), trigger.table(), trigger.function()),
                "lower the notice to DEBUG, or raise it once from a statement trigger");
    }

    private Stream<Diagnosis> inLoops(Routine routine) {
        List<FunctionBody.Step> raises = routine.body().raises().stream()
                .filter(FunctionBody.Step::inLoop)
                .toList();
        List<FunctionBody.Step> calls = routine.body().calls().stream()
                .filter(call -> call.inLoop() && raisingNames.contains(call.callee()))
                .toList();
        List<String> texts = new ArrayList<>();
        if (!raises.isEmpty()) {
            texts.add("raises a notice inside a loop, at line " + lines(raises));
        }
        if (!calls.isEmpty()) {
            texts.add("calls %s, which can raise a notice, inside a loop, at line %s"
                    .formatted(
                            calls.stream()
                                    .map(FunctionBody.Step::callee)
                                    .distinct()
                                    .collect(joining(" and ")),
                            lines(calls)));
        }
        return texts.stream()
                .map(text -> Diagnosis.warn(
                        routine.signature() + " " + text,
                        "lower the notice to DEBUG, or raise it once after the loop"));
    }

    private static String lines(List<FunctionBody.Step> steps) {
        return steps.stream()
                .map(step -> String.valueOf(step.line()))
                .distinct()
                .collect(joining(", "));
    }
}
