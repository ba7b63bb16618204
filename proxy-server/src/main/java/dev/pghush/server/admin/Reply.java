package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pghush.server.log.Printable;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.io.IOException;
import java.io.InputStream;

/** A whole HTTP response. */
record Reply(HttpResponseStatus status, String type, String body) {
    static Reply text(HttpResponseStatus status, String sentence) {
        return new Reply(status, "text/plain; charset=utf-8", sentence + "\n");
    }

    static Reply json(Object value) {
        return new Reply(HttpResponseStatus.OK, "application/json", Printable.json(value) + "\n");
    }

    static Reply resource(String name, String type) throws IOException {
        try (InputStream in = Reply.class.getResourceAsStream(name)) {
            return new Reply(
                    HttpResponseStatus.OK,
                    type + "; charset=utf-8",
                    new String(requireNonNull(in).readAllBytes(), UTF_8));
        }
    }

    static <R extends HttpResponse> R withHeaders(R response, String type) {
        response.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, type)
                .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE)
                .set(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE)
                .set(
                        HttpHeaderNames.CONTENT_SECURITY_POLICY,
                        "default-src 'self'; frame-ancestors 'none'; form-action 'none'")
                .set("x-content-type-options", "nosniff");
        return response;
    }

    FullHttpResponse encode() {
        FullHttpResponse response = withHeaders(
                new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, status, Unpooled.wrappedBuffer(body.getBytes(UTF_8))),
                type);
        HttpUtil.setContentLength(response, response.content().readableBytes());
        if (status.equals(HttpResponseStatus.UNAUTHORIZED)) {
            response.headers().set(HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
        } else if (status.equals(HttpResponseStatus.METHOD_NOT_ALLOWED)) {
            response.headers().set(HttpHeaderNames.ALLOW, "GET, HEAD");
        }
        return response;
    }
}
