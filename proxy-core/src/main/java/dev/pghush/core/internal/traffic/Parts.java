package dev.pghush.core.internal.traffic;

/**
 * A statement's bytes by what they are for.
 *
 * @param values of the rows' columns, without their length words
 * @param rowFraming the rest of the rows
 * @param description of the columns and the parameters
 * @param other the messages that confirm a request or end an answer
 */
public record Parts(long values, long rowFraming, long description, long copy, long notice, long error, long other) {
    /** Both together. */
    public Parts plus(Parts more) {
        return new Parts(
                values + more.values,
                rowFraming + more.rowFraming,
                description + more.description,
                copy + more.copy,
                notice + more.notice,
                error + more.error,
                other + more.other);
    }
}
