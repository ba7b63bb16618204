package dev.pghush.core.count;

import java.util.Arrays;
import java.util.List;
import java.util.Set;

/** A measure with a value for each of its labels. */
public record Series(Measure measure, List<String> values) {
    /** The value of a label. */
    public String label(String name) {
        return values.get(measure.labels().indexOf(name));
    }

    /** Whether it belongs to one of these rules. */
    boolean ofAny(Set<String> rules) {
        return measure.labels().contains("rule") && rules.contains(label("rule"));
    }

    /** The series in which those of these labels that it has are {@code _other}. */
    Series withOther(Set<String> labels) {
        String[] changed = new String[values.size()];
        Arrays.setAll(changed, i -> labels.contains(measure.labels().get(i)) ? LabelSets.OTHER : values.get(i));
        return new Series(measure, List.of(changed));
    }
}
