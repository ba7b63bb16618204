# From the root of the checkout:
#   docker buildx build --platform linux/amd64,linux/arm64 --file deploy/image/Dockerfile --tag pghush .

# The jars are the same for every platform, so they are built once, natively. Only BuildKit sets this variable.
FROM --platform=${BUILDPLATFORM:-linux} maven:3.9-eclipse-temurin-17 AS build
WORKDIR /src
COPY . .
RUN mvn --batch-mode --quiet -Dmaven.test.skip=true --projects proxy-server --also-make package

# PostgreSQL is only for the training run, and stays in this stage.
FROM eclipse-temurin:25-jdk-jammy AS runtime
RUN apt-get update \
  && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends postgresql-14 openssl
COPY --from=build /src/proxy-server/target/pghush.tar.gz /src/deploy/image/assemble /src/deploy/image/train /src/
RUN PATH=$PATH:/usr/lib/postgresql/14/bin /src/assemble /src/pghush.tar.gz /opt/pghush

FROM debian:bookworm-slim
COPY --from=runtime /opt/pghush /opt/pghush
ENV PATH=/opt/pghush/bin:$PATH
USER 65532:65532
EXPOSE 6432 9432
ENTRYPOINT ["pghush"]
CMD ["run", "--listen", "0.0.0.0:6432", "--admin", "0.0.0.0:9432"]
