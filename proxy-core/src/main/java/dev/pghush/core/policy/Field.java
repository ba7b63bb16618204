package dev.pghush.core.policy;

/** The fields of a notice that can be read as text. */
public enum Field {
    SQLSTATE('C'),
    MESSAGE('M'),
    DETAIL('D'),
    CONTEXT('W'),
    /** The file of the server's source that sent it. */
    FILE('F'),
    /** The line in that file. */
    LINE('L');

    private final char code;

    Field(char code) {
        this.code = code;
    }

    /** The byte that introduces the field on the wire. */
    public char code() {
        return code;
    }
}
