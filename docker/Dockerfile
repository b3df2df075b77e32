# The image of simulated campaigns. "make image" puts a static program in the context.
FROM scratch
COPY faultline /faultline
USER 65532:65532
WORKDIR /results
ENTRYPOINT ["/faultline"]
