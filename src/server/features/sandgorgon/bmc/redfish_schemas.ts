/** The parts of Redfish's resources that are read. Nearly every property may be null or absent. */
import { z } from "zod/v4";
import { oneLine } from "../../../../lib/text.ts";
import { messages } from "./redfish_client.ts";

const text = z.string().catch("").transform((own) => oneLine(own, 200));
const amount = z.number().min(0).nullable().catch(null);
const link = z.object({ "@odata.id": z.string() }).transform((own) => own["@odata.id"]);
const optionalLink = link.optional().catch(undefined);
const choices = z.array(z.string()).optional().catch(undefined);
const state = z.object({ State: text }).catch({ State: "" });

export const serviceRoot = z.object({ Systems: link });

export const collection = z.object({
  Members: z.array(link),
  "Members@odata.nextLink": z.string().nullish(),
});

export const system = z.object({
  "@odata.id": z.string(),
  SerialNumber: text,
  SKU: text,
  Manufacturer: text,
  Model: text,
  BiosVersion: text,
  PowerState: text,
  ProcessorSummary: z.object({ Count: amount, Model: text }).nullish(),
  MemorySummary: z.object({ TotalSystemMemoryGiB: amount }).nullish(),
  EthernetInterfaces: optionalLink,
  Storage: optionalLink,
  Actions: z.object({
    "#ComputerSystem.Reset": z.object({
      target: z.string(),
      "ResetType@Redfish.AllowableValues": choices,
    }).optional(),
  }).nullish(),
});
export type System = z.output<typeof system>;

export const networkPort = z.object({ MACAddress: text, PermanentMACAddress: text });

export const storage = z.object({ Drives: z.array(link).nullish() });

export const drive = z.object({
  Id: text,
  SerialNumber: text,
  Model: text,
  CapacityBytes: amount,
  MediaType: text,
  Status: state,
  Actions: z.object({
    "#Drive.SecureErase": z.object({
      target: z.string(),
      "SanitizationType@Redfish.AllowableValues": choices,
    }).optional(),
  }).nullish(),
});
export type Drive = z.output<typeof drive>;

export const task = z.object({
  "@odata.id": z.string().optional(),
  TaskState: z.string(),
  TaskStatus: text,
  PercentComplete: amount,
  Messages: messages,
});
