package dev.pghush.server.analyze;

/** A line of a log on its way to a reader, with what its wrappers have said of it. A text that none gave is empty. */
final class Line {
    /** An export's record may have several lines here. */
    String text;

    /** What it takes in the file, with its wrappers. */
    long bytes;

    final String file;
    final long number;

    /** The outermost one. */
    Wrapper wrapper = Wrapper.NONE;

    long time = Timestamps.NONE;

    /** The program or the container that wrote it. */
    String program = "";

    /** Tells apart the writers whose lines may be mixed in one file: hosts, containers, streams and processes. */
    String writer = "";

    String sqlState = "";

    /** Whether the writer's next line is the rest of this one. */
    boolean partial;

    /** Whether the server has numbered it for syslog, so that it cannot be a link's. */
    boolean numbered;

    Line(String text, long bytes, String file, long number) {
        this.text = text;
        this.bytes = bytes;
        this.file = file;
        this.number = number;
    }

    /** Another text from the same place. */
    Line with(String otherText, long otherBytes) {
        Line other = new Line(otherText, otherBytes, file, number);
        other.wrapper = wrapper;
        other.time = time;
        other.program = program;
        other.writer = writer;
        other.sqlState = sqlState;
        other.numbered = numbered;
        return other;
    }

    /** Takes what a wrapper says of the text within. */
    void unwrap(Wrapper by, long stamp, String name, String place) {
        wrapper = wrapper == Wrapper.NONE ? by : wrapper;
        time = stamp == Timestamps.NONE ? time : stamp;
        program = name.isEmpty() ? program : name;
        writer = writer.isEmpty() ? place : writer + place;
    }
}
