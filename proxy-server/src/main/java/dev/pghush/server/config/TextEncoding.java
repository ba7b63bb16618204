package dev.pghush.server.config;

import com.fasterxml.jackson.core.ErrorReportConfiguration;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteConstraints;
import com.fasterxml.jackson.core.io.ContentReference;
import com.fasterxml.jackson.core.io.IOContext;
import com.fasterxml.jackson.core.json.ByteSourceJsonBootstrapper;
import com.fasterxml.jackson.core.util.BufferRecycler;
import java.io.IOException;
import java.nio.charset.Charset;

/** Tells UTF-8 from UTF-16, which Windows tools write with a byte order mark or without. */
public final class TextEncoding {
    private TextEncoding() {}

    /** Jackson's test is made for JSON, and holds for any text that begins with a mark or with ASCII. */
    public static Charset of(byte[] start) throws IOException {
        try (IOContext defaults = new IOContext(
                StreamReadConstraints.defaults(),
                StreamWriteConstraints.defaults(),
                ErrorReportConfiguration.defaults(),
                new BufferRecycler(),
                ContentReference.unknown(),
                false)) {
            return Charset.forName(new ByteSourceJsonBootstrapper(defaults, start, 0, start.length)
                    .detectEncoding()
                    .getJavaName());
        }
    }
}
