run "create" {
  assert {
    condition     = null_resource.it.triggers.a == "b"
    error_message = "The trigger is wrong."
  }
}
