# hashicorp/terraform#20486, as Fastly's provider met it
# Wrong: keys and VCL were hashed inside sets, which produced a second, blank logging element. State
#        held only the hashes, so there was no way to migrate from it.
# Right: one domain, one backend, one logger and one VCL are created; the keys are sensitive; the next
#        plan is empty. A state that holds the old hashes is fixed by a refresh.
#
# Only an account opened before 16 September 2025 can use `domain` blocks. For a newer one, see site/main.tf.

terraform {
  required_providers {
    fastly = { source = "fastly/fastly" }
  }
}

provider "fastly" {}

resource "fastly_service_v1" "example" {
  name          = "example"
  force_destroy = true

  domain {
    name    = "www.example.com"
    comment = "main site"
  }

  backend {
    name    = "docs"
    address = "docs.example.com"
  }

  s3logging {
    name          = "bucket-log"
    bucket_name   = "example-logs"
    domain        = "s3-us-west-2.amazonaws.com"
    s3_access_key = "example-access-key"
    s3_secret_key = "example/secret+key"
  }

  vcl {
    name    = "main"
    main    = true
    content = "sub vcl_recv {\n#FASTLY recv\n}\n"
  }
}
