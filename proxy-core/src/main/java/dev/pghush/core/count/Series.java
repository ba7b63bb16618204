package dev.pghush.core.count;

import java.util.List;

/** A measure with a value for each of its labels. */
public record Series(Measure measure, List<String> values) {
    /** The value of a label. */
    public String label(String name) {
        return values.get(measure.labels().indexOf(name));
    }
}
